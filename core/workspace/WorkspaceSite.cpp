#include "core/workspace/WorkspaceSite.h"

#include "base/System.h"
#include "sandbox/drivers/Ssh.h"

#include <QDir>

namespace paddock {

namespace {

// Where a private workspace's files are when the ssh driver made it.
struct RemoteCopy {
    SshHost host;
    QString folder;
    QString origin; // on that host

    static QString fileOf(const QString &copy) { return copy + ".remote"; }
    static Result<RemoteCopy> of(const QString &copy)
    {
        return loadFile(fileOf(copy)).and_then(parseJson).map(fromJson<RemoteCopy>);
    }
    PADDOCK_FIELDS(host, folder, origin)
};

class SshSite : public WorkspaceSite {
public:
    explicit SshSite(SshHost host) : m_host(std::move(host)) {}

    QString key() const override { return "ssh " + shellWords(QStringList(m_host.host) + m_host.arguments); }
    QString shown(const QString &folder) const override { return m_host.host + ':' + folder; }

    // Outside the sandbox, as on this machine: inside, a restore could not write to what is read-only there.
    std::optional<SandboxSpec> scanner(const QString &folder) const override
    {
        SandboxSpec spec{.driver = "ssh", .options = toJson(m_host), .workspace = folder};
        spec.options["bubblewrap"] = "off";
        return spec;
    }

    Task<Result<QString>> makeCopy(QString copy, QString origin) const override
    {
        const auto folder = co_await makeWorkspaceOn(m_host, QFileInfo(copy).fileName());
        if (!folder || RemoteCopy::of(copy))
            co_return folder;
        co_return saveFile(RemoteCopy::fileOf(copy), jsonText(toJson(RemoteCopy{m_host, *folder, origin})))
            .map([&] { return *folder; });
    }

    Task<Result<>> removeCopy(QString copy) const override
    {
        co_return (co_await removeWorkspaceOn(m_host, QFileInfo(copy).fileName())).map([&] {
            QFile::remove(RemoteCopy::fileOf(copy));
        });
    }

    void redirect(SandboxSpec &spec, const QString &folder) const override
    {
        spec.workspace = folder;
        spec.options.remove("workspace");
    }

private:
    SshHost m_host;
};

// Threads share an SSH host, but each has a custom instance of its own.
class CustomSite : public WorkspaceSite {
public:
    explicit CustomSite(const SandboxSpec &spec) : m_key(spec.driver + jsonText(spec.options) + spec.owner) {}

    QString key() const override { return m_key; }
    bool mayLoseFiles() const override { return true; }
    Result<> checkCanCopy() const override
    {
        return fail(
            "A fork or --copy needs a second folder, which Paddock cannot make for a custom driver whose "
            "workspace is remote. Work in the folder itself, and rewind to try another way.",
            Error::Kind::Usage);
    }

private:
    QString m_key;
};

} // namespace

Place Place::of(const SandboxSpec &spec, const SandboxInfo &info)
{
    if (spec.driver == "ssh" && !spec.workspace.isEmpty())
        return {QDir::cleanPath(info.workspace), std::make_shared<SshSite>(fromJson<SshHost>(spec.options))};
    // A custom driver that has gone from the configuration may have worked anywhere.
    if (info.remote || (spec.options.isEmpty() && !driverNames({}).contains(spec.driver)))
        return {spec.workspace, std::make_shared<CustomSite>(spec)};
    return {spec.workspace};
}

Place Place::ofCopy(const QString &copy)
{
    const auto remote = RemoteCopy::of(copy);
    return remote ? Place{remote->folder, std::make_shared<SshSite>(remote->host)} : Place{copy};
}

bool isPrivateWorkspace(const Paths &paths, const QString &workspace)
{
    return QFileInfo(workspace).dir() == QDir(paths.workspaces());
}

Result<QString> locateCopy(SandboxSpec &spec, const Settings &settings, const Paths &paths)
{
    if (settings.origin.isEmpty() || !isPrivateWorkspace(paths, settings.workspace))
        return QString();
    const bool usesSsh = spec.driver == "ssh";
    const auto copy = RemoteCopy::of(settings.workspace);
    if (!copy && usesSsh && spec.options.contains("workspace"))
        return fail("This thread's private workspace is on this machine, where the ssh driver does not work. "
                    "Go back to the driver that made it.");
    if (!copy)
        return settings.origin;
    if (!usesSsh || spec.options.value("host") != copy->host.host)
        return fail(QString("This thread's private workspace is on %1. Use the ssh driver with that host.")
                        .arg(copy->host.host));
    spec.options["workspace"] = copy->folder;
    return copy->origin;
}

} // namespace paddock
