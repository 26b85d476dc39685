#include "sandbox/drivers/Driver.h"

#include "sandbox/client/WireText.h"
#include "sandbox/drivers/HostPrograms.h"

#include <QDir>
#include <QFileInfo>
#include <QSysInfo>

namespace paddock {

namespace {

// The user's name and address, and nothing else of their git configuration, which may hold credentials.
Task<std::string> gitIdentity(Cancel cancel)
{
    const HostCommand git{
        "git", {"config", "--global", "--includes", "--null", "--get-regexp", "^user\\.(name|email)$"}};
    const Result<QByteArray> found = co_await runOnHost(git, cancel);
    QByteArray config = "[user]\n";
    for (QByteArray entry : found.value_or(QByteArray()).split('\0')) {
        entry.replace('\\', "\\\\").replace('"', "\\\"");
        if (const QByteArrayList lines = entry.split('\n'); lines.size() > 1)
            config += '\t' + lines[0].mid(qstrlen("user.")) + " = \"" + lines[1] + "\"\n";
    }
    co_return config.toStdString();
}

} // namespace

Driver::Driver(SandboxSpec spec) : m_spec(std::move(spec))
{
    if (describe(m_spec).remote)
        return;
    distrustProgramsIn(m_spec.workspace);
    for (const Mount &mount : m_spec.mounts) {
        if (mount.writable)
            distrustProgramsIn(mount.path);
    }
}

Task<Result<GuestLaunch>> Driver::prepare(Cancel cancel)
{
    const bool usesBubblewrap =
        m_spec.driver == "bwrap" || (m_spec.driver == "ssh" && describe(m_spec).isolating);
    if (m_spec.throwAway && !usesBubblewrap)
        co_return fail(QString("The %1 driver has no throw-away overlay.").arg(m_spec.driver),
                       Error::Kind::Usage);
    // The question to git runs beside the driver's own work.
    std::optional<Task<std::string>> identity;
    if (m_spec.driver != "files" &&
        (m_spec.home.isEmpty() || !QFileInfo::exists(m_spec.home + "/.gitconfig")))
        identity.emplace(gitIdentity(cancel));
    Result<GuestLaunch> launch = co_await plan(cancel);
    if (!launch)
        co_return launch;

    wire::Hello &hello = launch->hello;
    if (identity)
        hello.gitConfig = co_await *identity;
    if (qEnvironmentVariableIsSet("TZ"))
        hello.environment.push_back("TZ=" + qgetenv("TZ").toStdString());
    std::ranges::copy(toWire(m_spec.environment), std::back_inserter(hello.environment));
    hello.proxy = launch->limitsNetwork && m_spec.network == Network::Ask;
    hello.fileBytes = m_spec.limits.fileBytes;
    hello.workspaceBytes = m_spec.limits.workspaceBytes;
    hello.processes = m_spec.limits.processes;
    hello.memoryBytes = m_spec.limits.memoryBytes;
    co_return launch;
}

Error Driver::explain(const QString &cause) const
{
    return cannotStart(cause);
}

Error Driver::cannotStart(const QString &cause, const QString &advice) const
{
    const QString sentence = cause.endsWith('.') ? cause : cause + '.';
    return {QString("The %1 sandbox cannot start: %2 %3").arg(m_spec.driver, sentence, advice).trimmed()};
}

layout::Request Driver::layoutRequest() const
{
    layout::Request request{.workspace = m_spec.workspace.toStdString(), .hidden = toWire(m_spec.hidden)};
    for (const Mount &mount : m_spec.mounts)
        request.grants.push_back({QDir::cleanPath(mount.path).toStdString(), mount.writable});
    for (const QString &root : m_spec.skillRoots)
        request.grants.push_back({.path = QDir::cleanPath(root).toStdString(), .optional = true});
    return request;
}

Result<layout::Layout> Driver::surveyHere() const
{
    if (!m_spec.home.isEmpty() && !QDir().mkpath(m_spec.home))
        return fail(
            cannotStart("the folder " + m_spec.home + " cannot be made", "Check its parent's permissions."));
    layout::Layout layout = layout::survey(layoutRequest());
    if (!layout.error.empty())
        return fail(QString::fromStdString(layout.error));
    return layout;
}

GuestLaunch isolatedLaunch(const layout::Layout &layout)
{
    return {.hello = {.roots = layout.roots,
                      .hidden = layout.hidden,
                      .privateTmp = true,
                      .protectedByMounts = true},
            .isolating = true,
            .limitsNetwork = true};
}

GuestLaunch bareLaunch(const layout::Layout &layout)
{
    return {.hello = {.roots = layout.roots,
                      .hidden = layout.hidden,
                      .environment = {"PATH=" + layout.searchPath}}};
}

Result<> checkArchitecture(const QString &subject, const QString &name)
{
    static const QMap<QString, QString> qtNames{
        {"amd64", "x86_64"}, {"aarch64", "arm64"}, {"ppc64le", "power64"}};
    const QString ours = QSysInfo::buildCpuArchitecture();
    if (qtNames.value(name, name) == ours)
        return success();
    return fail(
        QString("%1 is for the CPU architecture %2, but Paddock's guest runs only on %3. Use one for %3.")
            .arg(subject, name, ours));
}

} // namespace paddock
