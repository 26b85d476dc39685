#include "core/config/InsideAgents.h"

#include "base/System.h"
#include "core/config/OutsideAgents.h"

#include <QDir>
#include <QRegularExpression>

namespace paddock {

namespace {

// A program in a virtual or conda environment runs only together with that, and with its interpreter.
QStringList environmentOf(const QString &program)
{
    const QDir top(QFileInfo(QFileInfo(program).path()).path());
    if (top.exists("conda-meta"))
        return {top.path()};
    const Result<QByteArray> settings = loadFile(top.filePath("pyvenv.cfg"));
    if (!settings)
        return {};
    const QString base =
        QRegularExpression("(?m)^home *= *(/.*)/bin\\s*$").match(QString::fromUtf8(*settings)).captured(1);
    const bool isShown = base == "/usr" || base.startsWith("/usr/") || !QFileInfo::exists(base + "/lib");
    return isShown || base.isEmpty() ? QStringList{top.path()} : QStringList{top.path(), base};
}

} // namespace

std::optional<InsideAgentSpec> InsideAgentSpec::of(const Config &config, const Settings &settings)
{
    const QJsonValue entry = config.agent(settings.agent).value("acp");
    if (!entry.isObject())
        return std::nullopt;
    InsideAgentSpec spec{.name = settings.agent,
                         .command = fromJson<QStringList>(entry["command"]),
                         .mode = entry["mode"].toString()};
    spec.startSeconds = entry["startSeconds"].toDouble(spec.startSeconds);
    spec.stallSeconds = entry["stallSeconds"].toDouble(spec.stallSeconds);
    for (const QString &name : entry["env"].toObject().keys())
        spec.environment[name] = entry["env"][name].toString();
    for (const QJsonValue mount : entry["mounts"].toArray())
        spec.mounts.append(mount.isString() ? Mount{mount.toString()} : fromJson<Mount>(mount));

    // Nothing that a command can write may widen what the sandbox shows.
    QStringList writable{settings.workspace, settings.origin};
    for (const Mount &mount : settings.mounts + spec.mounts)
        writable.append(mount.writable ? mount.path : QString());
    writable.removeAll(QString());
    const QString found =
        settings.driver == "bwrap" ? findProgramOutside(spec.command.value(0), writable) : QString();
    const QString program = QFileInfo(found).canonicalFilePath();
    for (const QString &folder : program.isEmpty() ? QStringList() : environmentOf(program)) {
        spec.command.first() = program;
        spec.mounts.append({folder});
    }
    return spec;
}

bool InsideAgentSpec::usesGateway() const
{
    return (command + environment.values()).join(' ').contains("${PADDOCK_MODEL");
}

bool runsInside(const Config &config, const Settings &settings)
{
    return config.agent(settings.agent).contains("acp");
}

bool needsModel(const Config &config, const Settings &settings)
{
    const auto inside = InsideAgentSpec::of(config, settings);
    return !inside || inside->usesGateway();
}

const QJsonObject &agentPresets()
{
    static const QJsonObject presets = loadFile(":/agents.json").and_then(parseJson).value().toObject();
    return presets;
}

QJsonObject installedAgentPresets()
{
    QJsonObject installed = agentPresets();
    for (const QString &name : agentPresets().keys()) {
        if (findProgramOutside(agentPresets()[name]["acp"]["command"][0].toString(), {}).isEmpty())
            installed.remove(name);
    }
    return installed;
}

} // namespace paddock
