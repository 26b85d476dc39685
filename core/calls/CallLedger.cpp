#include "core/calls/CallLedger.h"

#include "core/tools/builtin/Executors.h"
#include "core/workspace/FullDisk.h"

namespace paddock {

CallLedger::CallLedger(ThreadState &thread, Workspace &workspace, Hooks &hooks, Toolbox &toolbox)
    : m_thread(thread), m_workspace(workspace), m_admission(thread, workspace, hooks, toolbox)
{
}

// One that the timeline has forgotten was settled.
Call CallLedger::callFor(const QString &key) const
{
    const Call *call = m_thread.timeline().call(key);
    return call ? *call : Call{.result = event::ToolResult{.output = "There is no open call " + key + '.'}};
}

bool CallLedger::hasOpenCalls() const
{
    return std::ranges::any_of(m_thread.timeline().calls(), [](const Call &call) { return !call.result; });
}

Task<Admission::Ruling> CallLedger::admit(QString key, QList<Tool> tools, Cancel cancel)
{
    Call call = callFor(key);
    // An agent may say that a call has begun, and only then ask for it.
    if (call.request.does && call.started && call.started->allowedBy.isEmpty())
        call.started.reset();
    if (call.result)
        co_return tl::make_unexpected(ToolOutput::of(*call.result));
    co_return co_await m_admission.admit(call, tools, cancel);
}

Task<> CallLedger::askAhead(QString key, QList<Tool> tools, Cancel cancel)
{
    return m_admission.askAhead(callFor(key), std::move(tools), std::move(cancel));
}

Task<tl::expected<std::shared_ptr<Sandbox>, ToolOutput>>
CallLedger::begin(QString key, Admission::Permit permit, Cancel cancel)
{
    const Call call = callFor(key);
    const Tool &tool = permit.tool;
    const Effect effect = tool.factsOf(permit.input).effect;
    event::CallStarted intent{.key = key, .allowedBy = permit.allowedBy};
    if (permit.input != call.request.input)
        intent.input = permit.input;

    Result<std::shared_ptr<Sandbox>> sandbox;
    if (tool.needs != Needs::Nothing) {
        sandbox = co_await m_workspace.sandbox.acquire(cancel);
        intent.sandbox = m_workspace.sandbox.runId();
    }
    intent.changesFiles = sandbox && (effect == Effect::Writes || effect == Effect::Outside);
    if (intent.changesFiles) {
        Checkpoints &checkpoints = m_workspace.checkpoints;
        if (const auto captured = co_await checkpoints.beforeCall(key, cancel, tool.needs == Needs::Nothing);
            !captured)
            intent.noSnapshot = captured.error().message;
        if (!intent.noSnapshot.isEmpty() && checkpoints.takesSnapshots() && !cancel.stop_requested() &&
            !permit.shown.contains("noSnapshot"))
            co_return tl::make_unexpected(
                co_await m_admission.askWithoutSnapshot(call, permit, intent.noSnapshot, cancel));
    }
    m_begun[key] = {intent.changesFiles};

    Result<> ready = succeeded(sandbox);
    if (ready && tool.needs != Needs::Nothing) {
        const bool followsSnapshot = intent.changesFiles && intent.noSnapshot.isEmpty();
        ready = succeeded(co_await m_workspace.finder.updateBeforeCall(followsSnapshot, cancel));
    }
    if (ready && cancel.stop_requested())
        ready = fail("Cancelled before it ran.", Error::Kind::Cancelled);
    if (ready && !(effect == Effect::Script && call.started))
        ready = m_thread.record(intent);
    if (!ready)
        co_return tl::make_unexpected(ToolOutput::failure(ready.error()));

    m_begun[key].mayHoldChanges = effect != Effect::Reads;
    if (call.answer && call.answer->input)
        m_begun[key].edit = QString("The user edited this %1 call before approving it. It ran with: %2")
                                .arg(tool.name, jsonText(permit.input));
    if (effect != Effect::Script)
        m_thread.runningCalls.append(key);
    co_return *sandbox;
}

Task<ToolOutput> CallLedger::finish(QString key, ToolOutput output)
{
    m_thread.runningCalls.removeOne(key);
    const Begun begun = m_begun.take(key);
    if (const auto used = begun.mayHoldChanges ? m_workspace.sandbox.current() : nullptr) {
        if (const QString note = co_await m_workspace.heldChanges.collect(used, key); !note.isEmpty())
            builtin::addNote(output.text, note);
    }
    if (!begun.edit.isEmpty()) {
        output.text.prepend(begun.edit + "\n\n");
        if (!callFor(key).parentKey.isEmpty())
            m_thread.note(event::Notice{
                .text = begun.edit, .forModel = true, .plain = "The agent was told of your edit."});
    }
    for (const QString &child : callFor(key).children) {
        if (callFor(child).isScripts())
            co_await abandonCall(child, "Its script ended before this call ran.");
    }
    if (begun.changesFiles)
        undo::useReserveIfFull(m_thread.paths());
    output = store(key, output);

    // A replay releases results in the journal's order, so the live run must do the same.
    const Deferred<bool> finished;
    const auto earlier = std::exchange(m_lastFinished, finished);
    if (begun.changesFiles)
        co_await m_workspace.checkpoints.afterCall(key);
    if (earlier)
        co_await *earlier;
    finished.resolve(true);
    co_return output;
}

Task<Result<>> CallLedger::snapshot(QString key)
{
    co_return succeeded(co_await m_workspace.checkpoints.recordAs(key));
}

ToolOutput CallLedger::store(const QString &key, const ToolOutput &output)
{
    const Call call = callFor(key);
    Result<> stored;
    for (const event::Interrupt &interrupt : QList(m_thread.timeline().pendingInterrupts())) {
        if (stored && interrupt.key == key && interrupt.kind != InterruptKind::Network)
            stored = m_thread.interrupts().withdraw(interrupt.id);
    }
    const bool nested = !call.parentKey.isEmpty();
    if (stored && !call.result)
        stored = m_thread.record(event::ToolResult{
            .key = key,
            .call = call.request.id,
            .parent = nested ? std::optional(callFor(call.parentKey).request.id) : std::nullopt,
            .name = call.request.name,
            .ok = output.outcome == Outcome::Done,
            .outcome = output.outcome,
            .output = output.text,
            .value = call.isScripts() ? output.value : QJsonValue(),
            .images = output.images,
            .details = output.details});
    return stored ? ToolOutput::of(*callFor(key).result) : ToolOutput::failure(stored.error());
}

Task<> CallLedger::abandonCall(QString key, QString why)
{
    const Call call = callFor(key);
    if (call.result)
        co_return;
    for (const QString &child : call.children)
        co_await abandonCall(child, why);
    m_thread.runningCalls.removeOne(key);
    if (m_begun.take(key).changesFiles)
        co_await m_workspace.checkpoints.afterCall(key);
    else if (Admission::isCutOff(call))
        std::ignore = co_await m_workspace.checkpoints.recover(key); // its result says that nothing is known

    if (Admission::isCutOff(call) ||
        (call.interrupt && call.interrupt->kind == InterruptKind::UnknownOutcome))
        store(key, {Outcome::Unknown,
                    "Paddock stopped while this call ran, so its outcome is unknown. Check what it "
                    "did before you repeat it."});
    else
        store(key, {Outcome::Cancelled,
                    call.children.isEmpty() ? why : why + " Some of its own calls may have run."});
}

Task<Result<>> CallLedger::abandon(QString why)
{
    for (const Call &call : QList(m_thread.timeline().calls()))
        co_await abandonCall(call.request.key, why);
    if (hasOpenCalls())
        co_return fail("The results of earlier calls could not be stored. Check the data folder's disk.");
    co_return m_thread.interrupts().withdrawAll();
}

Task<> CallLedger::recoverSnapshot()
{
    for (const Call &call : QList(m_thread.timeline().calls())) {
        if (call.result && call.resultEvent == m_thread.thread().head && call.started &&
            call.started->changesFiles && !call.snapshotAfter)
            std::ignore = co_await m_workspace.checkpoints.recover(call.request.key); // the next call asks
    }
}

} // namespace paddock
