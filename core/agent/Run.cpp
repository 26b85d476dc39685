#include "core/agent/Run.h"

#include "core/agent/CallRunner.h"
#include "core/agent/HeldChanges.h"
#include "core/agent/Interrupts.h"
#include "core/agent/Session.h"
#include "core/agent/Workspace.h"
#include "core/script/Hooks.h"
#include "core/secrets/Finder.h"
#include "core/tools/Toolbox.h"
#include "core/undo/Checkpoints.h"
#include "core/workspace/SandboxHost.h"

namespace paddock {

Run::Run(Session &session, Interrupts &interrupts, CallRunner &calls)
    : m_session(session), m_interrupts(interrupts), m_calls(calls)
{
}

Task<Result<event::End>> Run::loop()
{
    const Timeline &timeline = m_session.timeline();
    while (!m_stop.stop_requested()) {
        if (const auto settled = co_await settleCalls(); !settled)
            co_return fail(settled.error());
        if (!timeline.pendingInterrupts().isEmpty())
            co_return event::End{EndReason::Paused, "Waiting for your answer."};
        if (m_calls.hasOpenCalls())
            continue; // answered while they settled

        for (const event::Prompt &queued : m_session.queuedPrompts()) {
            if (const auto found = co_await m_session.secretFinder().updateFor(queued.text, cancel()); !found)
                co_return fail(found.error());
        }
        deliverQueuedPrompts();
        if (!timeline.awaitsModel())
            co_return modelDone();

        const auto reason = co_await stopReason();
        if (!reason || !reason->isEmpty())
            co_return reason.map([](const QString &text) { return event::End{EndReason::Limit, text}; });

        const auto plan = co_await prepareStep();
        if (!plan)
            co_return fail(plan.error());
        if (const auto answered = co_await m_session.model().step(*plan, cancel()); !answered)
            co_return fail(answered.error());
    }
    co_return cancelled();
}

Task<event::End> Run::execute()
{
    co_await m_calls.recoverSnapshot();
    event::End end;
    do {
        m_session.checkpoints().beginRun();
        auto reached = co_await loop();
        co_await m_session.checkpoints().endRun();
        end = co_await conclude(std::move(reached));
    } while (hasMoreToDo(end));
    m_session.overrideStep({}, {});
    co_return end;
}

// An answer or a prompt can arrive while the run winds down.
bool Run::hasMoreToDo(const event::End &end) const
{
    if (m_stop.stop_requested())
        return false;
    return (end.reason == EndReason::Paused && m_answered) ||
           (end.reason == EndReason::Finished && !m_session.queuedPrompts().isEmpty());
}

Task<Result<>> Run::settleCalls()
{
    m_answered = false;
    co_await m_session.heldChanges().release();
    if (!m_calls.hasOpenCalls())
        co_return success();
    if (!m_tools) {
        m_session.overrideStep(m_session.timeline().stepOverrides(), {});
        if (auto resolved = co_await resolveTools(); !resolved)
            co_return resolved;
    }
    co_await m_calls.settle(*m_tools, cancel());
    if (m_stop.stop_requested())
        co_return cancelled();
    if (!m_calls.hasOpenCalls()) {
        if (const auto question = m_repeats.observe(m_session.timeline()))
            m_interrupts.raise(*question);
    } else if (!m_answered && m_session.timeline().pendingInterrupts().isEmpty()) {
        co_return fail("A call paused with nothing to answer. Send a message to go on without it.");
    }
    co_return success();
}

void Run::deliverQueuedPrompts()
{
    for (const event::Prompt &prompt : m_session.takeQueuedPrompts())
        m_session.record(prompt);
}

event::End Run::modelDone() const
{
    switch (m_session.timeline().lastFinish()) {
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

Task<Result<QString>> Run::stopReason()
{
    if (QString reason = limitReached(m_session.settings(), m_session.timeline().runTotals());
        !reason.isEmpty())
        co_return reason;
    co_return co_await m_session.hooks().stopReason(cancel());
}

Task<Result<StepPlan>> Run::prepareStep()
{
    m_session.overrideStep({}, {});
    const auto changes = co_await m_session.hooks().prepareStep(cancel());
    if (!changes)
        co_return fail(changes.error());
    m_session.overrideStep(changes->settings, changes->context);
    if (const auto resolved = co_await resolveTools(); !resolved)
        co_return fail(resolved.error());
    const auto prompt = co_await m_session.toolbox().systemPrompt(cancel());
    if (!prompt)
        co_return fail(prompt.error());
    // Up to the workspace's name the words are Paddock's own, and no reason to wait for a search.
    const QString given = prompt->section(m_session.sandbox().info().shownWorkspace(), 1);
    const auto screen = co_await m_session.secretFinder().updateFor(given, cancel());
    co_return screen.map([&](const secrets::Screen &found) {
        return StepPlan{found.secrets().scrub(*prompt), m_tools->offered, changes->settings};
    });
}

Task<Result<>> Run::resolveTools()
{
    if (auto present = checkWorkspace(m_session.settings()); !present)
        co_return present;
    auto tools = co_await m_session.toolbox().activeTools(cancel());
    if (!tools)
        co_return fail(tools.error());
    m_tools = std::move(*tools);

    const auto needsSandbox = [](const Tool &tool) { return tool.needs != Needs::Nothing; };
    if (!m_sandboxStarted && (std::ranges::any_of(m_tools->offered, needsSandbox) ||
                              std::ranges::any_of(m_tools->scriptable, needsSandbox)))
        startSandbox(m_sandboxStarted.emplace());
    co_return success();
}

// Overlaps the model's thinking. The model can do nothing about a failure, so that ends the run.
Task<> Run::startSandbox(Deferred<Result<>> started)
{
    const auto self = shared_from_this();
    const auto session = m_session.shared_from_this();
    const std::stop_callback onStop(cancel(), [started] { started.resolve(cancelled()); });
    // The request goes first: starting a sandbox takes this thread a few milliseconds.
    if (!co_await sleepFor(std::chrono::milliseconds(3), cancel()))
        co_return;
    const auto sandbox = co_await m_session.sandbox().acquire();
    if (!sandbox)
        failWith(sandbox.error());
    else
        m_session.secretFinder().update();
    started.resolve(success());
}

Task<event::End> Run::conclude(Result<event::End> reached)
{
    if (m_sandboxStarted && reached)
        co_await *m_sandboxStarted;
    if (m_fault)
        reached = fail(*m_fault);
    else if (m_stoppedBy && !(reached && reached->reason == EndReason::Finished))
        reached = cancelled();

    event::End end = reached ? *reached : event::End{EndReason::Error, reached.error().message};
    if (!reached && reached.error().kind == Error::Kind::Cancelled && !m_fault) {
        if (m_stoppedBy == Stop::Close && !m_session.timeline().pendingInterrupts().isEmpty())
            co_return event::End{EndReason::Paused, "Waiting for your answer."};
        end = {EndReason::Cancelled, m_stoppedBy == Stop::Close ? "Paddock was closed." : "Stopped by you."};
        co_await m_calls.abandon("The run was stopped before this call ran.");
    }
    // What was typed is kept, and reaches the model when the thread goes on.
    if (!hasMoreToDo(end) && !m_calls.hasOpenCalls())
        deliverQueuedPrompts();
    co_return end;
}

void Run::stop(Stop how)
{
    m_stoppedBy = m_stoppedBy.value_or(how);
    m_stop.request_stop();
}

void Run::failWith(const Error &error)
{
    if (!m_fault && !m_stoppedBy)
        m_fault = error;
    m_stop.request_stop();
}

} // namespace paddock
