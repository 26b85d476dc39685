#include "sandbox/drivers/Pod.h"

#include "sandbox/drivers/Bubblewrap.h"
#include "sandbox/layout/Layout.h"

#include <QJsonArray>

namespace paddock::pod {

namespace {

constexpr auto nameLabel = "paddock/sandbox";
constexpr int user = 1000;
constexpr int secondsToConnect = 60;

QJsonObject resourcesFor(const Limits &limits)
{
    constexpr qint64 leastMemory = 128 << 20;
    // The guest then ends a command that grows too large before the kernel ends the whole pod.
    const qint64 memory = limits.memoryBytes + leastMemory;
    const int thousandths = limits.cpus > 0 ? std::max(1, qRound(limits.cpus * 1000)) : 2000;
    const auto amounts = [](qint64 bytes, int cpu, qint64 disk) {
        return QJsonObject{{"memory", QString::number(bytes)},
                           {"cpu", QString("%1m").arg(cpu)},
                           {"ephemeral-storage", QString::number(disk)}};
    };
    // An agent mostly waits for its model, so it reserves little.
    return {{"limits", amounts(memory, thousandths, limits.workspaceBytes)},
            {"requests", amounts(leastMemory, std::min(thousandths, 100), 0)}};
}

QString sentence(const QJsonValue &cause)
{
    QStringList parts{cause["reason"].toString(), cause["message"].toString()};
    parts.removeAll(QString());
    return parts.join(": ");
}

} // namespace

QJsonObject manifest(const QString &name, const QString &workspace, const Limits &limits)
{
    QJsonArray volumes;
    QJsonArray mounts;
    for (const auto &[volume, path] : {std::pair<QString, QString>{"paddock", bundleInside},
                                       {"home", layout::homeInside},
                                       {"tmp", "/tmp"},
                                       {"workspace", workspace}}) {
        volumes.append(QJsonObject{{"name", volume}, {"emptyDir", QJsonObject()}});
        mounts.append(QJsonObject{{"name", volume}, {"mountPath", path}});
    }
    // The folder of a volume belongs to root.
    QJsonArray variables;
    for (const auto &[variable, value] : {std::pair<QString, QString>{"GIT_CONFIG_COUNT", "1"},
                                          {"GIT_CONFIG_KEY_0", "safe.directory"},
                                          {"GIT_CONFIG_VALUE_0", "*"}})
        variables.append(QJsonObject{{"name", variable}, {"value", value}});
    const QJsonObject own{
        {"name", container},
        {"env", variables},
        {"volumeMounts", mounts},
        {"resources", resourcesFor(limits)},
        {"securityContext", QJsonObject{{"allowPrivilegeEscalation", false},
                                        {"capabilities", QJsonObject{{"drop", QJsonArray{"ALL"}}}}}}};
    const QJsonObject security{{"runAsNonRoot", true},
                               {"runAsUser", user},
                               {"runAsGroup", user},
                               {"seccompProfile", QJsonObject{{"type", "RuntimeDefault"}}}};
    return {{"apiVersion", "v1"},
            {"kind", "Pod"},
            {"metadata", QJsonObject{{"name", name}}},
            {"spec", QJsonObject{{"containers", QJsonArray{own}},
                                 {"volumes", volumes},
                                 {"securityContext", security},
                                 {"enableServiceLinks", false},
                                 {"terminationGracePeriodSeconds", 1}}}};
}

QJsonObject withEssentials(QJsonObject merged, const QString &name, const QString &image, int graceSeconds)
{
    // Kubernetes reads $$ as $.
    const QString watchdog =
        QString(
            "n=-%3; while [ $n -lt %1 ]; do sleep 1; n=$$((n + 1)); [ -e %2 ] && rm %2 && n=0; done; exit 0")
            .arg(graceSeconds)
            .arg(heartbeatFile)
            .arg(secondsToConnect);
    QJsonObject spec = merged.value("spec").toObject();
    QJsonArray containers = spec.value("containers").toArray();
    for (QJsonValueRef entry : containers) {
        QJsonObject one = entry.toObject();
        if (one.value("name") != container)
            continue;
        one["image"] = image;
        one["command"] = QJsonArray{"/bin/sh", "-c", watchdog};
        one.remove("args");
        entry = one;
    }
    spec["containers"] = containers;
    spec["restartPolicy"] = "Never";
    spec["automountServiceAccountToken"] = false;
    QJsonObject metadata = merged.value("metadata").toObject();
    QJsonObject labels = metadata.value("labels").toObject();
    labels["app.kubernetes.io/managed-by"] = "paddock";
    labels[nameLabel] = name;
    metadata["labels"] = labels;
    metadata["name"] = name;
    metadata.remove("namespace"); // or later commands would look for it elsewhere
    merged["metadata"] = metadata;
    merged["spec"] = spec;
    return merged;
}

QJsonObject policyFor(const QJsonValue &pod)
{
    const QJsonValue name = pod["metadata"]["name"];
    const QJsonObject owner{
        {"apiVersion", "v1"}, {"kind", "Pod"}, {"name", name}, {"uid", pod["metadata"]["uid"]}};
    return {
        {"apiVersion", "networking.k8s.io/v1"},
        {"kind", "NetworkPolicy"},
        {"metadata", QJsonObject{{"name", name}, {"ownerReferences", QJsonArray{owner}}}},
        {"spec", QJsonObject{{"podSelector", QJsonObject{{"matchLabels", QJsonObject{{nameLabel, name}}}}},
                             {"policyTypes", QJsonArray{"Ingress", "Egress"}}}}};
}

Status statusOf(const QJsonValue &pod)
{
    using enum Status::Phase;
    if (!pod.isObject() || pod["metadata"]["deletionTimestamp"].isString())
        return {Lost, "It was deleted"};
    const QJsonValue status = pod["status"];
    const bool hasEnded = status["phase"] == "Failed" || status["phase"] == "Succeeded";
    if (hasEnded && !sentence(status).isEmpty())
        return {Lost, sentence(status)};
    for (const QJsonValue condition : status["conditions"].toArray()) {
        if (condition["type"] == "PodScheduled" && condition["status"] == "False")
            return {Unscheduled, sentence(condition)};
    }
    Status found{hasEnded ? Lost : Starting, status["phase"].toString()};
    for (const char *list : {"initContainerStatuses", "containerStatuses"}) {
        for (const QJsonValue one : status[list].toArray()) {
            const QJsonValue waiting = one["state"]["waiting"];
            const QJsonValue ended = one["state"]["terminated"];
            if (waiting["reason"].isString() && waiting["reason"] != "ContainerCreating" &&
                waiting["reason"] != "PodInitializing")
                return {Lost, sentence(waiting)};
            if (ended.isObject() && (one["name"] == container || ended["exitCode"] != 0))
                return {Lost, sentence(ended) + QString(", exit code %1").arg(ended["exitCode"].toInt())};
            if (one["name"] == container && one["state"]["running"].isObject())
                found.phase = Running;
        }
    }
    return found;
}

// Silence proves something only of what answered before. A policy may always let a pod reach its own node.
bool provesIsolation(const QString &before, const QString &after)
{
    if (after.count("unroutable") == 3)
        return true;
    const auto hasFallenSilent = [&](const QString &name) {
        return before.contains(name + " answers") && after.contains(name + " silent");
    };
    return !after.contains("api answers") && !after.contains("dns answers") &&
           std::ranges::any_of(std::array{"node", "api", "dns"}, hasFallenSilent);
}

} // namespace paddock::pod
