#include "core/agent/CallRunner.h"

#include "core/agent/Cancellation.h"
#include "core/agent/Engine.h"
#include "core/agent/HeldChanges.h"
#include "core/agent/Interrupts.h"
#include "core/agent/LiveOutput.h"
#include "core/agent/Session.h"
#include "core/script/Hooks.h"
#include "core/secrets/Finder.h"
#include "core/tools/Toolbox.h"
#include "core/tools/builtin/CommandLog.h"
#include "core/tools/builtin/Executors.h"
#include "core/undo/Checkpoints.h"
#include "core/workspace/SandboxHost.h"

#include <QScopeGuard>

namespace paddock {

namespace {

Effect effectFor(const Tool &tool, const QJsonObject &input)
{
    return tool.effectOf ? tool.effectOf(input) : tool.effect;
}

ToolOutput outputOf(const event::ToolResult &result)
{
    return {result.outcome, result.output, result.value, result.images, result.details};
}

} // namespace

CallRunner::CallRunner(Session &session, Interrupts &interrupts)
    : m_session(session), m_interrupts(interrupts), m_admission(session, interrupts)
{
}

Call CallRunner::callFor(const QString &key) const
{
    return *m_session.timeline().call(key);
}

bool CallRunner::hasOpenCalls() const
{
    return std::ranges::any_of(m_session.timeline().calls(), [](const Call &call) { return !call.result; });
}

bool CallRunner::onlyReads(const Call &call) const
{
    const Tool *tool = Admission::find(m_tools.offered, call.request.name);
    return !tool || tool->effect == Effect::Reads;
}

bool CallRunner::waitsForPerson(const QString &script) const
{
    return std::ranges::any_of(
        m_session.timeline().pendingInterrupts(),
        [&](const event::Interrupt &interrupt) { return interrupt.key.startsWith(script + '.'); });
}

Task<> CallRunner::settle(ToolSet tools, Cancel cancel)
{
    m_tools = std::move(tools);
    m_runCancel = cancel;
    bool blocked = false;
    QList<Deferred<ToolOutput>> reads;
    const QStringList keys = m_session.timeline().stepCalls();
    for (const QString &key : keys) {
        if (callFor(key).result || cancel.stop_requested())
            continue;
        // What follows may rely on the held changes.
        blocked = blocked || m_session.heldChanges().isWaiting();
        if (!blocked && onlyReads(callFor(key))) {
            auto read = run(key, cancel, reads.isEmpty() ? Turn() : reads.last());
            resolveWith(std::move(read), reads.emplace_back());
            continue;
        }
        for (const auto &read : std::exchange(reads, {}))
            blocked = (co_await read).paused || blocked;
        if (blocked)
            co_await m_admission.askAhead(callFor(key), m_tools.offered, cancel);
        else if (!cancel.stop_requested())
            blocked = (co_await run(key, cancel)).paused;
    }
    for (const auto &read : std::as_const(reads))
        co_await read;
    m_tools = {};
}

Task<ToolOutput> CallRunner::run(QString key, Cancel outer, Turn turn)
{
    const std::stop_source stop;
    const std::stop_callback follow(outer, [stop] { stop.request_stop(); });
    m_stops.insert(key, stop);
    const auto forget = qScopeGuard([&] { m_stops.remove(key); });

    const Call call = callFor(key);
    const QList<Tool> tools = call.parentKey.isEmpty() ? m_tools.offered : m_tools.scriptable;
    const Admission::Ruling ruling = co_await m_admission.admit(call, tools, stop.get_token());
    if (ruling)
        co_return co_await execute(callFor(key), *Admission::find(tools, call.request.name), *ruling,
                                   stop.get_token(), turn);
    if (turn)
        co_await *turn;
    co_return ruling.error().paused ? ruling.error() : co_await finish(key, ruling.error(), false);
}

Task<ToolOutput> CallRunner::runNested(QString parentKey, int index, QString name, QJsonObject input,
                                       Cancel cancel)
{
    const QString key = parentKey + '.' + QString::number(index);
    if (const Call *earlier = m_session.timeline().call(key)) {
        if (earlier->request.name != name ||
            earlier->request.input != m_session.secrets().scrub(QJsonValue(input)).toObject())
            co_return ToolOutput{Outcome::Failed,
                                 QString("The replay diverged: call %1 was %2 %3 the first time.")
                                     .arg(QString::number(index + 1), earlier->request.name,
                                          jsonText(earlier->request.input).left(200))};
        if (earlier->result)
            co_return outputOf(*earlier->result);
    } else if (const auto stored = m_session.record(event::NestedCall{key, parentKey, name, input});
               !stored) {
        co_return ToolOutput::failure(stored.error());
    }
    co_return co_await run(key, cancel);
}

Task<ToolOutput> CallRunner::execute(Call call, Tool tool, Admission::Permit permit, Cancel cancel, Turn turn)
{
    const QString key = call.request.key;
    const Effect effect = effectFor(tool, permit.input);
    event::CallStarted intent{.key = key, .allowedBy = permit.allowedBy};
    if (permit.input != call.request.input)
        intent.input = permit.input;

    Result<std::shared_ptr<Sandbox>> sandbox;
    if (tool.needs != Needs::Nothing) {
        sandbox = co_await unlessCancelled(m_session.sandbox().acquire(), cancel);
        intent.sandbox = m_session.sandbox().runId();
    }
    intent.changesFiles = sandbox && (effect == Effect::Writes || effect == Effect::Outside);
    if (intent.changesFiles) {
        Checkpoints &checkpoints = m_session.checkpoints();
        if (const auto captured = co_await checkpoints.beforeCall(key, cancel, tool.needs == Needs::Nothing);
            !captured)
            intent.noSnapshot = captured.error().message;
        if (!intent.noSnapshot.isEmpty() && checkpoints.takesSnapshots() && !cancel.stop_requested() &&
            !permit.shown.contains("noSnapshot"))
            co_return co_await m_admission.askWithoutSnapshot(call, tool, permit, intent.noSnapshot, cancel);
    }

    Result<> ready = sandbox.map([](const auto &) {});
    if (ready && tool.needs != Needs::Nothing) {
        const bool followsSnapshot = intent.changesFiles && intent.noSnapshot.isEmpty();
        ready =
            (co_await m_session.secretFinder().updateBeforeCall(followsSnapshot, cancel)).map([](auto) {});
    }
    if (ready && cancel.stop_requested())
        ready = fail("Cancelled before it ran.", Error::Kind::Cancelled);
    if (ready && !(effect == Effect::Script && call.started))
        ready = m_session.record(intent).map([](const Event &) {});

    ToolOutput output =
        !ready ? ToolOutput::failure(ready.error())
               : co_await invoke(tool, {.key = key,
                                        .input = permit.input,
                                        .approvedFile = permit.approvedFile,
                                        .approvedVersion = permit.shown.value("version").toString(),
                                        .sandbox = *sandbox,
                                        .cancel = cancel});
    if (output.paused || (m_closing && effect == Effect::Script && waitsForPerson(key)))
        co_return ToolOutput{.paused = true};
    if (const auto used = ready && effect != Effect::Reads ? m_session.sandbox().current() : nullptr) {
        if (const QString note = co_await m_session.heldChanges().collect(used, key); !note.isEmpty()) {
            builtin::addNote(output.text, note);
        }
    }
    if (ready && call.answer && call.answer->input) {
        const QString edit = QString("The user edited this %1 call before approving it. It ran with: %2")
                                 .arg(tool.name, jsonText(permit.input));
        output.text.prepend(edit + "\n\n");
        if (!call.parentKey.isEmpty())
            m_session.record(event::Notice{edit, true});
    }
    if (turn)
        co_await *turn;
    co_return co_await finish(key, output, intent.changesFiles);
}

Task<ToolOutput> CallRunner::invoke(Tool tool, Invocation invocation)
{
    Engine &engine = m_session.engine();
    const QString key = invocation.key;
    secrets::Finder &finder = m_session.secretFinder();
    bool foundNewSecrets = false;
    LiveOutput live([&](OutputStream stream, const QByteArray &bytes) {
        emit engine.outputStreamed(m_session.id(), key, stream,
                                   foundNewSecrets ? finder.screen().secrets().scrub(bytes) : bytes);
    });
    invocation.context = m_session.toolbox().contextFor(tool);
    invocation.logFile = engine.paths().logs(m_session.thread().conversation) + '/' + key + ".log";
    invocation.secrets = finder.screen().secrets();
    invocation.finder = &finder;
    invocation.hasSeen = [this](const QString &version) { return m_session.timeline().hasSeen(version); };
    invocation.showOutput = [&live](OutputStream stream, const QByteArray &bytes) {
        live.add(stream, bytes);
    };
    if (tool.effect == Effect::Script) {
        invocation.callTool = [this, key, cancel = invocation.cancel](int index, QString name,
                                                                      QJsonObject input) {
            return runNested(key, index, std::move(name), std::move(input), cancel);
        };
    } else {
        m_running.append(key);
    }

    const ToolOutput output = co_await tool.execute(invocation);
    m_running.removeOne(key);
    if (tool.needs == Needs::Commands && effectFor(tool, invocation.input) != Effect::Reads) {
        live.pause();
        foundNewSecrets = co_await finder.updateAfterCommand(key, output.text);
    } else if (tool.needs == Needs::Nothing) {
        co_await finder.updateFor(output.text, invocation.cancel); // a server on the host reads files too
    }
    if (foundNewSecrets)
        CommandLog::scrub(invocation.logFile, finder.screen().secrets());
    live.flush();
    if (output.paused)
        co_return output;
    // What a cancelled call printed reaches the model too, so a hook that redacts must still see it.
    const Cancel cancel = invocation.cancel.stop_requested() ? m_runCancel : invocation.cancel;
    co_return co_await m_session.hooks().afterTool(tool.name, invocation.input, output, cancel);
}

Task<ToolOutput> CallRunner::finish(QString key, ToolOutput output, bool snapshotFollows)
{
    for (const QString &child : callFor(key).children)
        co_await abandonCall(child, "Its script ended before this call ran.");
    output = store(key, output);

    // A replay releases results in the journal's order, so the live run must do the same.
    const Deferred<bool> finished;
    const auto earlier = std::exchange(m_lastFinished, finished);
    if (snapshotFollows)
        co_await m_session.checkpoints().afterCall(key);
    if (earlier)
        co_await *earlier;
    finished.resolve(true);
    co_return output;
}

// Returns the output as a replay will read it.
ToolOutput CallRunner::store(const QString &key, const ToolOutput &output)
{
    const Call call = callFor(key);
    for (const event::Interrupt &interrupt : QList(m_session.timeline().pendingInterrupts())) {
        if (interrupt.key == key && interrupt.kind != InterruptKind::Network)
            m_interrupts.withdraw(interrupt.id);
    }
    const bool nested = !call.parentKey.isEmpty();
    const auto stored = m_session.record(
        event::ToolResult{.key = key,
                          .call = call.request.id,
                          .parent = nested ? std::optional(callFor(call.parentKey).request.id) : std::nullopt,
                          .name = call.request.name,
                          .ok = output.outcome == Outcome::Done,
                          .outcome = output.outcome,
                          .output = output.text,
                          .value = nested ? output.value : QJsonValue(),
                          .images = output.images,
                          .details = output.details});
    return stored ? outputOf(*callFor(key).result) : ToolOutput::failure(stored.error());
}

Task<> CallRunner::abandonCall(QString key, QString why)
{
    const Call call = callFor(key);
    if (call.result)
        co_return;
    for (const QString &child : call.children)
        co_await abandonCall(child, why);
    if (Admission::isCutOff(call))
        co_await m_session.checkpoints().recover(key);

    if (Admission::isCutOff(call) ||
        (call.interrupt && call.interrupt->kind == InterruptKind::UnknownOutcome))
        store(key, {Outcome::Unknown,
                    "Paddock stopped while this call ran, so its outcome is unknown. Check what it "
                    "did before you repeat it."});
    else
        store(key, {Outcome::Cancelled,
                    call.children.isEmpty() ? why : why + " Some of the script's calls may have run."});
}

Task<Result<>> CallRunner::abandon(QString why)
{
    for (const QString &key : QStringList(m_session.timeline().stepCalls()))
        co_await abandonCall(key, why);
    if (hasOpenCalls())
        co_return fail("The results of earlier calls could not be stored. Check the data folder's disk.");
    co_return m_interrupts.withdrawAll();
}

Task<> CallRunner::recoverSnapshot()
{
    for (const Call &call : QList(m_session.timeline().calls())) {
        if (call.result && call.resultEvent == m_session.thread().head && call.started &&
            call.started->changesFiles && !call.snapshotAfter)
            co_await m_session.checkpoints().recover(call.request.key);
    }
}

void CallRunner::cancel(const QString &key)
{
    if (m_stops.contains(key))
        m_stops.value(key).request_stop();
}

} // namespace paddock
