#include "core/agents/Steps.h"

#include "core/agents/StopConditions.h"
#include "core/thread/Folders.h"

namespace paddock {

namespace {

// Overlaps the model's thinking. The model can do nothing about a failure, so that ends the run.
Task<bool> startSandbox(Agent::Parts parts, Cancel cancel)
{
    // The request goes first: starting a sandbox takes this thread a few milliseconds.
    co_await sleepFor(std::chrono::milliseconds(3), cancel);
    const auto sandbox =
        cancel.stop_requested() ? cancelled() : co_await parts.workspace.sandbox.acquire(cancel);
    if (sandbox)
        parts.thread.tasks().spawn(parts.workspace.finder.update());
    else if (!cancel.stop_requested())
        emit parts.thread.log().failed(sandbox.error());
    co_return sandbox.has_value();
}

} // namespace

Task<Result<>> Steps::settle(QStringList keys)
{
    const auto hasOpen = [&] {
        return std::ranges::any_of(keys, [this](const QString &key) {
            const Call *call = thread.timeline().call(key);
            return call && !call->result;
        });
    };
    const int answers = thread.interrupts().answersTaken();
    co_await workspace.heldChanges.release();
    if (!hasOpen())
        co_return success();
    if (!m_tools) {
        thread.overrideStep(thread.timeline().stepOverrides(), {});
        if (auto resolved = co_await resolveTools(); !resolved)
            co_return resolved;
    }
    // Whether a pod's network is off is known only once it runs, and decides what asks.
    if (const SandboxInfo info = workspace.sandbox.info();
        info.isolating && info.network == Network::On && thread.settings().network != Network::On)
        std::ignore = co_await workspace.sandbox.acquire(m_cancel); // a failure shows in the call
    co_await runner.settle(keys, *m_tools, m_cancel);
    if (m_cancel.stop_requested())
        co_return cancelled();
    if (hasOpen() && answers == thread.interrupts().answersTaken() && !pause())
        co_return fail("A call paused with nothing to answer. Send a message to go on without it.");
    co_return success();
}

Task<> Steps::askAhead(QStringList keys)
{
    for (const QString &key : m_tools ? keys : QStringList())
        co_await ledger.askAhead(key, m_tools->offered, m_cancel);
}

std::optional<event::End> Steps::pause() const
{
    if (thread.timeline().pendingInterrupts().isEmpty())
        return std::nullopt;
    return event::End{EndReason::Paused, "Waiting for your answer."};
}

Task<Result<>> Steps::deliverPrompts()
{
    for (const event::Prompt &queued : QList(thread.queuedPrompts())) {
        if (const auto found = co_await workspace.finder.updateFor(queued.text, m_cancel); !found)
            co_return fail(found.error());
    }
    co_return thread.deliverQueuedPrompts();
}

Task<Result<std::optional<event::End>>> Steps::limit()
{
    const QString reached = limitReached(thread.settings(), thread.spent());
    const auto reason = reached.isEmpty() ? co_await hooks.stopReason(m_cancel) : reached;
    co_return reason.map([](const QString &text) {
        return text.isEmpty() ? std::nullopt : std::optional(event::End{EndReason::Limit, text});
    });
}

event::End Steps::done() const
{
    switch (thread.timeline().lastFinish()) {
    case Finish::Length:
        return {EndReason::Limit,
                "The reply was cut off at the model's output limit. Continue, or raise the limit "
                "(--max-output-tokens)."};
    case Finish::Refusal:
        return {EndReason::Finished, "The model declined the request."};
    default:
        return {EndReason::Finished};
    }
}

Task<Result<StepPlan>> Steps::plan()
{
    thread.overrideStep({}, {});
    const auto changes = co_await hooks.prepareStep(m_cancel);
    if (!changes)
        co_return fail(changes.error());
    thread.overrideStep(changes->settings, changes->context);
    if (const auto resolved = co_await resolveTools(); !resolved)
        co_return fail(resolved.error());
    if (const auto given = toolbox.giveNamedSkills(); !given)
        co_return fail(given.error());
    const auto prompt = co_await toolbox.systemPrompt(m_cancel);
    if (!prompt)
        co_return fail(prompt.error());
    // Up to the workspace's name the words are Paddock's own, and no reason to wait for a search.
    const QString given = prompt->section(workspace.sandbox.info().shownWorkspace(), 1);
    co_return (co_await workspace.finder.updateFor(given, m_cancel)).map([&](const secrets::Screen &found) {
        return StepPlan{found.secrets().scrub(*prompt), m_tools->offered, changes->settings};
    });
}

Task<Result<>> Steps::resolveTools()
{
    if (auto present = checkWorkspace(thread.settings()); !present)
        co_return present;
    auto tools = co_await toolbox.activeTools(m_cancel);
    if (!tools)
        co_return fail(tools.error());
    m_tools = std::move(*tools);
    const auto needsSandbox = [](const Tool &tool) { return tool.needs != Needs::Nothing; };
    if (!m_sandboxStarted && (std::ranges::any_of(m_tools->offered, needsSandbox) ||
                              std::ranges::any_of(m_tools->scriptable, needsSandbox)))
        m_sandboxStarted = thread.tasks().spawn(startSandbox(*this, m_cancel));
    co_return success();
}

Task<> Steps::finish()
{
    if (m_sandboxStarted)
        std::ignore = co_await *m_sandboxStarted; // its failure has ended the run
}

} // namespace paddock
