#include "core/agents/native/NativeAgent.h"

#include "core/agents/native/ModelLink.h"
#include "core/agents/native/StopConditions.h"
#include "core/thread/Folders.h"

namespace paddock {

namespace {

// One run.
class Loop : Agent::Parts {
public:
    Loop(const Agent::Parts &parts, ModelLink &model, Cancel cancel)
        : Parts(parts), m_model(model), m_cancel(std::move(cancel))
    {
    }

    Task<Result<event::End>> run()
    {
        const Result<event::End> end = co_await steps();
        if (m_sandboxStarted && end)
            std::ignore = co_await *m_sandboxStarted; // its failure has ended the run
        co_return end;
    }

private:
    Task<Result<event::End>> steps()
    {
        while (!m_cancel.stop_requested()) {
            if (const auto settled = co_await settleCalls(); !settled)
                co_return fail(settled.error());
            if (!thread.timeline().pendingInterrupts().isEmpty())
                co_return event::End{EndReason::Paused, "Waiting for your answer."};
            if (ledger.hasOpenCalls())
                continue; // answered while they settled
            if (const auto delivered = co_await deliverPrompts(); !delivered)
                co_return fail(delivered.error());
            if (!thread.timeline().awaitsModel())
                co_return modelDone();

            const QString limit = limitReached(thread.settings(), thread.spent());
            const auto reason = limit.isEmpty() ? co_await hooks.stopReason(m_cancel) : limit;
            if (!reason || !reason->isEmpty())
                co_return reason.map([](const QString &text) { return event::End{EndReason::Limit, text}; });

            const auto plan = co_await prepareStep();
            if (const auto answered = plan ? co_await m_model.step(*plan, m_cancel) : fail(plan.error());
                !answered)
                co_return fail(answered.error());
        }
        co_return cancelled();
    }

    Task<Result<>> settleCalls()
    {
        const int answers = thread.interrupts().answersTaken();
        co_await workspace.heldChanges.release();
        if (!ledger.hasOpenCalls())
            co_return success();
        if (!m_tools) {
            thread.overrideStep(thread.timeline().stepOverrides(), {});
            if (auto resolved = co_await resolveTools(); !resolved)
                co_return resolved;
        }
        co_await runner.settle(thread.timeline().stepCalls(), *m_tools, m_cancel);
        if (m_cancel.stop_requested())
            co_return cancelled();
        if (!ledger.hasOpenCalls()) {
            if (const auto question = m_repeats.observe(thread.timeline()))
                co_return succeeded(thread.interrupts().raise(*question));
        } else if (answers == thread.interrupts().answersTaken() &&
                   thread.timeline().pendingInterrupts().isEmpty()) {
            co_return fail("A call paused with nothing to answer. Send a message to go on without it.");
        }
        co_return success();
    }

    Task<Result<>> deliverPrompts()
    {
        for (const event::Prompt &queued : QList(thread.queuedPrompts())) {
            if (const auto found = co_await workspace.finder.updateFor(queued.text, m_cancel); !found)
                co_return fail(found.error());
        }
        co_return thread.deliverQueuedPrompts();
    }

    event::End modelDone() const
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

    Task<Result<StepPlan>> prepareStep()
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
        co_return (co_await workspace.finder.updateFor(given, m_cancel))
            .map([&](const secrets::Screen &found) {
                return StepPlan{found.secrets().scrub(*prompt), m_tools->offered, changes->settings};
            });
    }

    Task<Result<>> resolveTools()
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

    // Overlaps the model's thinking. The model can do nothing about a failure, so that ends the run.
    static Task<bool> startSandbox(Parts parts, Cancel cancel)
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

    ModelLink &m_model;
    Cancel m_cancel;
    std::optional<ToolSet> m_tools;
    std::optional<Deferred<bool>> m_sandboxStarted;
    RepeatWatch m_repeats;
};

class NativeAgent : public Agent {
public:
    explicit NativeAgent(const Parts &parts) : m_parts(parts), m_model(parts.thread) {}

    Capabilities capabilities() const override { return {.compacts = true}; }
    void observe(const Event &event) override { m_model.add(event); }
    void forget() override { m_model.clear(); }
    Task<Result<>> prepare(Cancel cancel) override { return m_model.learnKey(cancel); }
    Task<Result<>> compact(Cancel cancel) override { return m_model.compact(cancel); }
    Task<Result<event::End>> run(Cancel cancel) override
    {
        Loop loop(m_parts, m_model, cancel);
        co_return co_await loop.run();
    }

private:
    Parts m_parts;
    ModelLink m_model;
};

} // namespace

std::unique_ptr<Agent> makeNativeAgent(const Agent::Parts &parts)
{
    return std::make_unique<NativeAgent>(parts);
}

} // namespace paddock
