#include "ui/workbench/IdleThreads.h"

#include "core/agent/Engine.h"
#include "core/agent/Session.h"
#include "core/workspace/SandboxHost.h"

namespace paddock {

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
        if (!keep.contains(session->id()) && !session->isRunning() && !session->sandbox().isInUse())
            co_await engine.closeSession(session->id());
    }
}

} // namespace paddock
