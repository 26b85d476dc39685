#include "ui/workbench/IdleThreads.h"

#include "core/agent/Engine.h"
#include "core/agent/Session.h"
#include "core/workspace/SandboxHost.h"
#include "sandbox/client/Sandbox.h"

namespace paddock {

namespace {

Task<bool> hasLiveDaemons(std::shared_ptr<Session> session)
{
    if (session->sandbox().runId().isEmpty())
        co_return false;
    const auto sandbox = co_await session->sandbox().acquire();
    co_return sandbox &&std::ranges::any_of((*sandbox)->daemons(), &Daemon::running);
}

} // namespace

Task<> leaveThread(Engine &engine, QString id)
{
    engine.unfollow(id);
    const auto thread = engine.journal().thread(id);
    const bool running = std::ranges::any_of(engine.openSessions(), [&](const auto &session) {
        return session->id() == id && session->isRunning();
    });
    if (thread && thread->head == 0 && thread->parent.isEmpty() && !running)
        co_await engine.closeSession(id);
}

Task<> closeIdleSessions(Engine &engine, QStringList keep)
{
    for (const auto &session : engine.openSessions()) {
        if (keep.contains(session->id()) || session->isRunning())
            continue;
        if (!co_await hasLiveDaemons(session) && !session->isRunning())
            co_await engine.closeSession(session->id());
    }
}

} // namespace paddock
