#include "ui/sandbox/SandboxControl.h"

#include "core/engine/Session.h"
#include "core/thread/Folders.h"
#include "core/workspace/SandboxHost.h"
#include "sandbox/client/Sandbox.h"
#include "ui/theme/Confirm.h"
#include "ui/workbench/Workbench.h"

namespace paddock {

namespace {

SandboxState sandboxStateOf(Session &session)
{
    const SandboxHost &host = session.workspace.sandbox;
    const auto sandbox = host.running();
    return {
        .settings = session.state.settings(),
        .info = host.info(),
        .limits = host.spec().limits,
        .drivers = driverNames(session.state.config().section("drivers").toObject()),
        .skillFolders = host.spec().skillRoots,
        .credentials = configuredCredentials(session.state.config()),
        .remembered = eachGrant(
            grantsOf(session.state.paths(), projectFolder(session.state.settings())).value_or(QJsonObject())),
        .lease = readLease(session.state.journal().database(), session.state.id()).value_or(Lease()),
        .running = sandbox != nullptr,
        .outdated = host.isOutdated(),
        .inUse = host.isInUse(),
        .daemons = sandbox ? std::ranges::count(sandbox->daemons(), true, &Daemon::running) : 0};
}

// Between runs a revoked grant goes at once. During one, the next call restarts the sandbox.
Task<Result<>> changeAndRestart(Session &session, QJsonObject options)
{
    if (const Result<> stored = session.state.changeSettings(options); !stored)
        co_return stored;
    if (session.isRunning() || !(session.workspace.sandbox.isOutdated() || options.contains("driver")))
        co_return success();
    co_return succeeded(co_await session.workspace.sandbox.acquire());
}

} // namespace

SandboxControl::SandboxControl(Workbench &workbench) : QObject(&workbench), m_workbench(workbench)
{
    for (const auto signal :
         {&Workbench::threadOpened, &Workbench::threadChanged, &Workbench::sandboxChanged})
        connect(&workbench, signal, this, &SandboxControl::fetch);
    QCoro::connect(onWorker(toolchainPaths), this, [this](const QMultiMap<QString, QString> &found) {
        m_toolchains = found;
        emit changed();
    });
}

void SandboxControl::fetch()
{
    const auto show = [this](const Result<SandboxState> &state) {
        m_state = state ? std::optional(*state) : std::nullopt;
        emit changed();
    };
    if (m_workbench.currentThread().settings.workspace.isEmpty())
        show(cancelled());
    else
        m_workbench.inSession(&sandboxStateOf, this, show);
}

void SandboxControl::change(const QJsonObject &options, const QString &risk,
                            const std::function<void()> &then)
{
    if (!m_state)
        return;
    const QString thread = m_workbench.currentThread().id;
    QString warning = risk;
    if (m_state->inUse && !options.contains("allowHosts"))
        warning += "\n\nThe sandbox restarts, which empties its /tmp and ends its background processes and "
                   "your shell.";
    const auto carryOut = [=, this] {
        apply(thread, options);
        if (then)
            then();
    };
    if (warning.isEmpty())
        return carryOut();
    emit changed(); // puts the controls back until the answer is yes
    confirm(m_workbench.frame().widget(), {"Change the sandbox?", warning.trimmed(), "Change sandbox"},
            carryOut);
}

void SandboxControl::apply(const QString &thread, const QJsonObject &options)
{
    m_workbench.core().inSession(
        thread, [options](Session &session) { return changeAndRestart(session, options); }, this,
        [this](const Result<> &result) {
            if (!result)
                m_workbench.showError(result.error());
            fetch();
        });
}

void SandboxControl::grantMounts(const QList<Mount> &mounts, bool forProject)
{
    if (!m_state)
        return;
    QList<Mount> all = m_state->settings.mounts;
    QString risk;
    for (const Mount &mount : mounts) {
        all.removeIf([&](const Mount &other) { return other.path == mount.path; });
        all.append(mount);
        if (isWithin(HostAccount::current().home, mount.path))
            risk = "This shows your whole home folder to the agent. Only well-known credential files stay "
                   "hidden.";
    }
    change({{"mounts", toJsonValue(all)}}, risk, [=, this] {
        if (forProject)
            m_workbench.remember({{"mounts", toJsonValue(mounts)}});
    });
}

void SandboxControl::remember()
{
    const Settings &settings = m_workbench.currentThread().settings;
    m_workbench.remember({{"network", nameOf(settings.network)},
                          {"allowHosts", toJsonValue(settings.allowHosts)},
                          {"mounts", toJsonValue(settings.mounts)}});
}

void SandboxControl::forget(const Grant &grant)
{
    m_workbench.inSession([grant](Session &session) {
        return forgetGrants(session.state.paths(), projectFolder(session.state.settings()), grant);
    });
    fetch();
}

} // namespace paddock
