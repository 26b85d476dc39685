#include "ui/terminal/Shell.h"

#include "core/engine/Engine.h"
#include "core/engine/Session.h"
#include "core/undo/Undo.h"
#include "core/workspace/SandboxHost.h"
#include "sandbox/client/Sandbox.h"

#include <QScopeGuard>

namespace paddock {

namespace {

void warnOfMissingSnapshot(Session &session, const Error &error)
{
    if (error.kind == Error::Kind::Failed)
        session.state.warn("The terminal's changes have no snapshot. " + error.message);
}

// Edits are recorded as a difference, so a thread that has not run yet needs something to differ from.
Task<> snapshotBeforeShell(Session &session)
{
    if (session.isRunning() || !session.state.timeline().snapshots().isEmpty())
        co_await snapshotShellChanges(session);
    else if (!session.state.config().section("snapshots")["enabled"].toBool(true))
        co_return;
    else if (const auto taken = co_await takeNamedSnapshot(session, "Before the terminal"); !taken)
        warnOfMissingSnapshot(session, taken.error());
}

} // namespace

Task<Result<ProcessEnd>> Shell::run(Session &session, OutputSink sink)
{
    const auto hold = session.state.hold();
    if (!hold)
        co_return fail(hold.error());
    SandboxHost &host = session.workspace.sandbox;
    const auto inUse = host.keepInUse();
    // Views show the lease, and warn before a restart would end the shell.
    const auto announce = [&session] { emit session.state.notifier().sandboxChanged(session.state.id()); };
    const auto announceEnd = qScopeGuard(announce);
    announce();
    const auto sandbox = co_await (session.isRunning() ? host.browse() : host.acquire());
    if (!sandbox)
        co_return fail(sandbox.error());
    co_await snapshotBeforeShell(session);
    const auto process = co_await (*sandbox)->spawn({.timeoutMs = 0, .terminal = m_size, .isUsers = true},
                                                    std::move(sink), m_stop.get_token());
    if (!process)
        co_return fail(process.error());
    m_process = *process;
    resize(m_size);
    write(std::exchange(m_typedAhead, {}));
    const ProcessEnd end = co_await (*process)->finished();
    if (end.reason != ProcessEnd::Reason::Lost && host.running())
        co_await snapshotShellChanges(session);
    co_return end;
}

void Shell::write(const QByteArray &input)
{
    if (const auto process = m_process.lock(); !process)
        m_typedAhead += input;
    else if (!input.isEmpty())
        process->write(input);
}

void Shell::resize(TerminalSize size)
{
    m_size = size;
    if (const auto process = m_process.lock())
        process->resize(size);
}

Task<> snapshotShellChanges(Session &session)
{
    if (const Result<> taken = co_await snapshotUserEdits(session); !taken)
        warnOfMissingSnapshot(session, taken.error());
    emit session.state.notifier().filesChanged(session.state.id());
}

} // namespace paddock
