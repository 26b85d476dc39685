#include "ui/terminal/Shell.h"

#include "core/agent/Engine.h"
#include "core/agent/Session.h"
#include "core/undo/Undo.h"
#include "core/workspace/SandboxHost.h"
#include "sandbox/client/Sandbox.h"

namespace paddock {

Task<Result<ProcessEnd>> Shell::run(std::shared_ptr<Session> session, OutputSink sink)
{
    const auto hold = session->hold();
    if (!hold)
        co_return fail(hold.error());
    SandboxHost &host = session->sandbox();
    const auto inUse = host.keepInUse();
    const auto sandbox = co_await (session->isRunning() ? host.browse() : host.acquire());
    if (!sandbox)
        co_return fail(sandbox.error());
    co_await snapshotShellChanges(session);
    const auto process =
        co_await (*sandbox)->spawn({.timeoutMs = 0, .terminal = m_size}, std::move(sink), m_stop.get_token());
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

Task<> snapshotShellChanges(std::shared_ptr<Session> session)
{
    const Result<> taken = co_await snapshotUserEdits(session);
    if (!taken && taken.error().kind == Error::Kind::Failed)
        emit session->engine().warned(session->id(),
                                      "The terminal's changes have no snapshot. " + taken.error().message);
    emit session->engine().filesChanged(session->id());
}

} // namespace paddock
