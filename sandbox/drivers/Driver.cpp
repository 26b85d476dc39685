#include "sandbox/drivers/Driver.h"

#include "base/System.h"
#include "sandbox/drivers/HostPrograms.h"
#include "sandbox/drivers/WireText.h"
#include "sandbox/layout/HostPaths.h"
#include "sandbox/layout/PathPatterns.h"
#include "sandbox/warden/PersonalSettings.h"

#include <QDir>
#include <QFileInfo>
#include <QSysInfo>

namespace paddock {

namespace {

// A remote machine's own settings come after these, and win.
std::vector<wire::NamedFile> personalGitFiles(const std::string &workspace, const std::string &searchPath)
{
    const std::string folder = layout::isFolder(workspace) ? workspace : "/";
    return warden::PersonalSettings(warden::settingsIn(layout::Git(searchPath), folder), folder,
                                    folder + "/.git/config")
        .files("local");
}

} // namespace

Driver::Driver(SandboxSpec spec) : m_spec(std::move(spec))
{
    if (describe(m_spec).remote)
        return;
    distrustProgramsIn(m_spec.workspace);
    if (!m_spec.origin.isEmpty())
        distrustProgramsIn(m_spec.origin);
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
    Result<GuestLaunch> launch = co_await plan(cancel);
    if (!launch)
        co_return launch;

    wire::Hello &hello = launch->hello;
    wire::Appoint &appointment = launch->appointment;
    const std::string searchPath = trustedSearchPath().toStdString();
    if (launch->warden.program.isEmpty()) {
        const QStringList words =
            wardenWords(*launch, findHostProgram("bwrap"), programPath("paddock-guest"));
        launch->warden = {words.first(), words.mid(1)};
        appointment.home = m_spec.home.toStdString();
        appointment.searchPath = searchPath;
    } else {
        const std::string workspace = m_spec.workspace.toStdString();
        appointment.gitFiles = co_await onWorker([&] { return personalGitFiles(workspace, searchPath); });
    }
    appointment.origin = launch->displaced.empty() ? m_spec.origin.toStdString() : "";
    appointment.unreadable = toWire(m_spec.unreadable);
    // What is denied at any depth is denied in the rest of the repository too.
    for (const std::string &pattern : toWire(m_spec.unreadable)) {
        const std::string anyDepth =
            hello.tree.empty() ? "" : layout::literalPattern(hello.roots.front().path) + "/**/";
        if (!anyDepth.empty() && pattern.starts_with(anyDepth))
            appointment.unreadable.push_back(layout::literalPattern(hello.tree) + "/**/" +
                                             pattern.substr(anyDepth.size()));
    }
    appointment.throwAway = m_spec.throwAway;
    hello.homeName = appointment.home.substr(appointment.home.rfind('/') + 1);
    std::ranges::copy(appointment.unreadable, std::back_inserter(hello.unreadable));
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
    request.origin = describe(m_spec).origin.toStdString();
    request.alias = m_spec.alias.toStdString();
    request.readOnly = m_spec.readOnly;
    request.toolchains = describe(m_spec).toolchains;
    for (const Mount &mount : m_spec.mounts)
        request.grants.push_back({QDir::cleanPath(mount.path).toStdString(), mount.writable});
    for (const QString &root : m_spec.skillRoots)
        request.grants.push_back({.path = QDir::cleanPath(root).toStdString(), .optional = true});
    return request;
}

Task<Result<layout::Layout>> Driver::surveyHere(bool mayDisplace) const
{
    if (!m_spec.home.isEmpty() && !QDir().mkpath(m_spec.home))
        co_return fail(
            cannotStart("the folder " + m_spec.home + " cannot be made", "Check its parent's permissions."));
    layout::Request request = layoutRequest();
    request.searchPath = trustedSearchPath().toStdString();
    if (m_spec.driver == "bwrap" && !m_spec.home.isEmpty())
        request.accounts = QFileInfo(m_spec.home).path().toStdString() + "/passwd";
    // The warden would be started from the copy.
    if (!mayDisplace || programPath("paddock-guest").startsWith(m_spec.origin + '/'))
        request.origin.clear();
    const layout::Layout layout = co_await onWorker([&] { return layout::survey(request); });
    if (!layout.error.empty())
        co_return fail(QString::fromStdString(layout.error));
    co_return layout;
}

GuestLaunch isolatedLaunch(const layout::Layout &layout)
{
    GuestLaunch launch{.hello = {.roots = layout.roots,
                                 .hidden = layout.hidden,
                                 .areas = layout.areas,
                                 .outsideGit = layout.outsideGit,
                                 .tree = layout.tree,
                                 .privateTmp = true,
                                 .gated = true},
                       .appointment = {.areas = layout.areas, .hidden = layout.hidden},
                       .isolating = true,
                       .limitsNetwork = true};
    launch.displaced = layout.displaced;
    launch.hello.environment = layout.variables;
    for (const std::string &path : layout.unreadable) {
        launch.hello.unreadable.push_back(layout::literalPattern(path));
        launch.appointment.hidden.push_back(path);
    }
    return launch;
}

QStringList wardenWords(const GuestLaunch &launch, const QString &bubblewrap, const QString &guest)
{
    QStringList words;
    for (const layout::Place &place : launch.displaced)
        words << "--bind" << QString::fromStdString(place.source) << QString::fromStdString(place.path);
    if (!words.isEmpty())
        words = QStringList{bubblewrap, "--dev-bind", "/", "/"} + words;
    return words << guest << "--warden";
}

GuestLaunch bareLaunch(const layout::Layout &layout)
{
    GuestLaunch launch{.hello = {.roots = layout.roots,
                                 .hidden = layout.hidden,
                                 .areas = layout.areas,
                                 .environment = layout.variables},
                       .appointment = {.areas = layout.areas, .hidden = layout.hidden}};
    launch.hello.environment.push_back("PATH=" + layout.searchPath);
    return launch;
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
