#pragma once

#include "core/engine/Session.h"
#include "core/workspace/SandboxHost.h"
#include "sandbox/client/Sandbox.h"
#include "ui/workbench/Workbench.h"

namespace paddock {

template <typename Work, typename Outcome = CoreClient::ResultOf<Work, Sandbox>>
Task<Outcome> withSandbox(Session *session, Work work)
{
    const auto sandbox = co_await session->workspace.sandbox.browse();
    if (!sandbox)
        co_return fail(sandbox.error());
    if constexpr (std::is_same_v<std::invoke_result_t<Work &, Sandbox &>, Outcome>)
        co_return work(**sandbox);
    else
        co_return co_await work(**sandbox);
}

// Runs work(Sandbox &) on core's thread with the current thread's sandbox, and resumes on the GUI thread.
// The work returns a Result or a Task of one. The result is Cancelled if another thread has opened since.
template <typename Work, typename Outcome = CoreClient::ResultOf<Work, Sandbox>>
Task<Outcome> inSandbox(Workbench &workbench, Work work)
{
    const Deferred<Outcome> reply;
    const QString thread = workbench.currentThread().id;
    workbench.core().inSession(
        thread, [work](Session &session) { return withSandbox(&session, work); }, &workbench,
        [reply, thread, &workbench](Outcome outcome) {
            reply.resolve(thread == workbench.currentThread().id ? std::move(outcome) : Outcome(cancelled()));
        });
    co_return co_await reply;
}

} // namespace paddock
