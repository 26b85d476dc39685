#include "core/config/Grants.h"

#include "base/System.h"
#include "core/config/Settings.h"

#include <QCryptographicHash>
#include <QLockFile>

namespace paddock {

namespace {

// The keys, and what a person calls one value of each.
constexpr std::pair<const char *, const char *> kinds[] = {
    {"mode", "mode"}, {"model", "model"},     {"network", "network"}, {"allow", "allow"},
    {"deny", "deny"}, {"allowHosts", "host"}, {"mounts", "mount"},    {"check", "check"}};

QString fileOf(const Paths &paths, const QString &project)
{
    return paths.data + "/grants/" +
           QCryptographicHash::hash(project.toUtf8(), QCryptographicHash::Sha256).toHex() + ".json";
}

Result<> changeGrants(const Paths &paths, const QString &project,
                      const std::function<void(QJsonObject &)> &change)
{
    const QString file = fileOf(paths, project);
    QDir().mkpath(QFileInfo(file).path());
    QLockFile lock(file + ".lock");
    if (!lock.tryLock(1000))
        return fail(QString("Cannot lock %1. Check that its folder is writable, and try again.").arg(file));
    return grantsOf(paths, project).and_then([&](QJsonObject grants) {
        change(grants);
        return saveFile(file, indentedJsonText(grants));
    });
}

QString textOf(const QString &key, const QJsonValue &value)
{
    if (key == "mounts")
        return value["path"].toString() + (value["writable"].toBool() ? ":rw" : "");
    if (key != "model")
        return value.toString();
    const auto model = fromJson<ModelChoice>(value);
    return QStringList{model.name, model.effort, model.baseUrl.isEmpty() ? model.provider : model.baseUrl}
        .join(' ')
        .simplified();
}

} // namespace

Result<QJsonObject> grantsOf(const Paths &paths, const QString &project)
{
    const QString file = fileOf(paths, project);
    if (project.isEmpty() || !QFileInfo::exists(file))
        return QJsonObject();
    // Going on without them would lift the deny rules.
    const auto stored = loadFile(file).and_then(parseJson);
    if (!stored || !stored->isObject())
        return fail(
            QString("What this project remembers cannot be read from %1. Mend that file, or start anew with "
                    "`paddock grants --forget`.")
                .arg(file));
    return stored->toObject();
}

Result<> rememberGrants(const Paths &paths, const QString &project, const QJsonObject &options)
{
    return changeGrants(paths, project, [&](QJsonObject &grants) {
        for (const auto &[key, kind] : kinds) {
            QJsonArray items = grants.value(key).toArray();
            for (const QJsonValue item : options[key].toArray()) {
                const auto same = std::ranges::find_if(std::as_const(items), [&](const QJsonValue &other) {
                    return item.isObject() ? other["path"] == item["path"] : other == item;
                });
                same == items.cend() ? items.append(item) : items.replace(same - items.cbegin(), item);
            }
            if (options.contains(key))
                grants[key] = options[key].isArray() ? items : options[key];
        }
    });
}

QList<Grant> eachGrant(const QJsonObject &grants)
{
    QList<Grant> all;
    for (const auto &[key, kind] : kinds) {
        const QJsonValue stored = grants[key];
        for (const QJsonValue value :
             stored.isArray() || stored.isUndefined() ? stored.toArray() : QJsonArray{stored})
            all.append({key, value, kind, textOf(key, value)});
    }
    return all;
}

Result<> forgetGrants(const Paths &paths, const QString &project, const std::optional<Grant> &grant)
{
    if (!grant) {
        QFile file(fileOf(paths, project));
        if (file.exists() && !file.remove())
            return fail(QString("Cannot remove %1: %2.").arg(file.fileName(), file.errorString()));
        return success();
    }
    return changeGrants(paths, project, [&](QJsonObject &grants) {
        QVariantList items = grants.take(grant->key).toArray().toVariantList();
        items.removeAll(grant->value.toVariant());
        if (!items.isEmpty())
            grants[grant->key] = QJsonArray::fromVariantList(items);
    });
}

} // namespace paddock
