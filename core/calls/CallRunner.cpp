#include "core/calls/CallRunner.h"

#include "core/calls/LiveOutput.h"
#include "core/tools/builtin/CommandLog.h"

#include <QScopeGuard>

namespace paddock {

namespace {

constexpr qsizetype maxOverlappingReads = 16; // a sandbox runs only so many searches at once

} // namespace

CallRunner::CallRunner(ThreadState &thread, Workspace &workspace, Hooks &hooks, Toolbox &toolbox,
                       CallLedger &ledger)
    : m_thread(thread), m_workspace(workspace), m_hooks(hooks), m_toolbox(toolbox), m_ledger(ledger)
{
}

bool CallRunner::waitsForPerson(const QString &script) const
{
    return std::ranges::any_of(
        m_thread.timeline().pendingInterrupts(),
        [&](const event::Interrupt &interrupt) { return interrupt.key.startsWith(script + '.'); });
}

Task<> CallRunner::settle(QStringList keys, ToolSet tools, Cancel cancel)
{
    const Step step{std::move(tools), cancel};
    bool blocked = false;
    QList<Deferred<ToolOutput>> reads;
    for (const QString &key : keys) {
        const Call *call = m_thread.timeline().call(key);
        if (!call || call->result || cancel.stop_requested())
            continue;
        // What follows may rely on the held changes.
        blocked = blocked || m_workspace.heldChanges.isWaiting();
        const Tool *tool = Admission::find(step.tools.offered, call->request.name);
        if (!blocked && (!tool || tool->effect == Effect::Reads)) {
            if (reads.size() >= maxOverlappingReads)
                co_await Deferred(reads[reads.size() - maxOverlappingReads]);
            reads.append(
                m_thread.tasks().spawn(run(step, key, cancel, reads.isEmpty() ? Turn() : reads.last())));
            continue;
        }
        for (const auto &read : std::exchange(reads, {}))
            blocked = (co_await read).paused || blocked;
        if (blocked)
            co_await m_ledger.askAhead(key, step.tools.offered, cancel);
        else if (!cancel.stop_requested())
            blocked = (co_await run(step, key, cancel)).paused;
    }
    for (const auto &read : std::as_const(reads))
        co_await read;
}

Task<ToolOutput> CallRunner::run(const Step &step, QString key, Cancel outer, Turn turn)
{
    const std::stop_source stop;
    const std::stop_callback follow(outer, [stop] { stop.request_stop(); });
    m_stops.insert(key, stop);
    const auto forget = qScopeGuard([&] { m_stops.remove(key); });

    const Call call = *m_thread.timeline().call(key);
    const Admission::Ruling permit = co_await m_ledger.admit(
        key, call.isScripts() ? step.tools.scriptable : step.tools.offered, stop.get_token());
    const auto sandbox = permit ? co_await m_ledger.begin(key, *permit, stop.get_token())
                                : tl::make_unexpected(permit.error());
    ToolOutput output = !sandbox
                            ? sandbox.error()
                            : co_await invoke(step, permit->tool,
                                              {.key = key,
                                               .input = permit->input,
                                               .inputOrder = call.request.order.value_or(QString()),
                                               .approvedFile = permit->approvedFile,
                                               .approvedVersion = permit->shown.value("version").toString(),
                                               .sandbox = *sandbox,
                                               .cancel = stop.get_token()});
    output.paused |= permit && m_closing && permit->tool.effect == Effect::Script && waitsForPerson(key);
    if (turn)
        co_await *turn;
    co_return output.paused ? output : co_await m_ledger.finish(key, output);
}

Task<ToolOutput> CallRunner::runNested(const Step &step, QString parentKey, int index, QString name,
                                       QJsonObject input, Cancel cancel)
{
    const QString key = parentKey + '.' + QString::number(index);
    if (const Call *earlier = m_thread.timeline().call(key)) {
        if (earlier->request.name != name ||
            earlier->request.input != m_thread.secrets().scrub(QJsonValue(input)).toObject())
            co_return ToolOutput{Outcome::Failed,
                                 QString("The replay diverged: call %1 was %2 %3 the first time.")
                                     .arg(QString::number(index + 1), earlier->request.name,
                                          jsonText(earlier->request.input).left(200))};
        if (earlier->result)
            co_return ToolOutput::of(*earlier->result);
    } else if (const auto stored = m_thread.record(event::NestedCall{key, parentKey, name, input}); !stored) {
        co_return ToolOutput::failure(stored.error());
    }
    co_return co_await run(step, key, cancel);
}

Task<ToolOutput> CallRunner::invoke(const Step &step, Tool tool, Invocation invocation)
{
    const QString key = invocation.key;
    bool foundNewSecrets = false;
    LiveOutput live([&](OutputStream stream, const QByteArray &bytes) {
        emit m_thread.notifier().outputStreamed(
            m_thread.id(), key, stream, foundNewSecrets ? m_thread.screen().secrets().scrub(bytes) : bytes);
    });
    invocation.context = m_toolbox.contextFor(tool);
    invocation.logFile = m_thread.paths().logs(m_thread.thread().conversation) + '/' + key + ".log";
    invocation.secrets = m_thread.screen().secrets();
    invocation.finder = &m_workspace.finder;
    invocation.hasSeen = [this](const QString &version) { return m_thread.timeline().hasSeen(version); };
    invocation.showOutput = std::bind_front(&LiveOutput::add, &live);
    if (tool.effect == Effect::Script)
        invocation.callTool = [&, cancel = invocation.cancel](int index, QString name, QJsonObject input) {
            return runNested(step, key, index, std::move(name), std::move(input), cancel);
        };

    const ToolOutput output = co_await tool.execute(invocation);
    m_thread.runningCalls.removeOne(key);
    if (tool.needs == Needs::Commands && tool.factsOf(invocation.input).effect != Effect::Reads) {
        live.pause();
        foundNewSecrets = co_await m_workspace.checkpoints.findSecretsOf(key, output.text);
    } else if (tool.needs == Needs::Nothing) {
        // A server on the host reads files too. What is known already is blanked in any case.
        std::ignore = co_await m_workspace.finder.updateFor(output.text, invocation.cancel);
        foundNewSecrets = output.details.contains("log");
    }
    if (output.outcome == Outcome::Done && tool.needs == Needs::Files)
        co_await m_toolbox.giveInstructionsFor(tool.factsOf(invocation.input));
    if (foundNewSecrets)
        CommandLog::scrub(invocation.logFile, m_thread.screen().secrets());
    live.flush();
    if (output.paused)
        co_return output;
    // What a cancelled call printed reaches the model too, so a hook that redacts must still see it.
    const Cancel cancel = invocation.cancel.stop_requested() ? step.cancel : invocation.cancel;
    co_return co_await m_hooks.afterTool(tool.name, invocation.input, output, cancel);
}

void CallRunner::cancel(const QString &key)
{
    if (m_stops.contains(key))
        m_stops.value(key).request_stop();
}

} // namespace paddock
