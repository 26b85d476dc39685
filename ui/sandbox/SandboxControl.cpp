#include "ui/sandbox/SandboxControl.h"

#include "core/engine/Session.h"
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
    return {.settings = session.state.settings(),
            .info = host.info(),
            .limits = host.spec().limits,
            .drivers = driverNames(session.state.config().section("drivers").toObject()),
            .skillFolders = host.spec().skillRoots,
            .credentials = configuredCredentials(session.state.config()),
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
    QCoro::connect(onWorker([] { return findToolchains(HostAccount::current()); }), this,
                   [this](const QList<Toolchain> &found) {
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

void SandboxControl::change(const QJsonObject &options, const QString &risk)
{
    if (!m_state)
        return;
    const QString thread = m_workbench.currentThread().id;
    QString warning = risk;
    if (m_state->inUse && !options.contains("allowHosts"))
        warning += "\n\nThe sandbox restarts, which empties its /tmp and ends its background processes and "
                   "your shell.";
    if (warning.isEmpty()) {
        apply(thread, options);
        return;
    }
    emit changed(); // puts the controls back until the answer is yes
    confirm(m_workbench.frame().widget(), {"Change the sandbox?", warning.trimmed(), "Change sandbox"},
            [=, this] { apply(thread, options); });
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

void SandboxControl::grantMounts(const QList<Mount> &mounts)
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
    change({{"mounts", toJsonValue(all)}}, risk);
}

void SandboxControl::grantToolchain(const Toolchain &toolchain)
{
    QList<Mount> mounts;
    for (const QString &folder : toolchain.folders)
        mounts.append({folder});
    grantMounts(mounts);
}

} // namespace paddock
