#include "core/journal/Timeline.h"

#include "core/journal/Thread.h"

namespace paddock {

CallStatus Call::status() const
{
    if (!result) {
        if (waitsForContext || (interrupt && !answer))
            return interrupt && interrupt->kind == InterruptKind::UnknownOutcome && !answer
                       ? CallStatus::Unknown
                       : CallStatus::Waiting;
        return started ? CallStatus::Running : CallStatus::Queued;
    }
    switch (result->outcome) {
    case Outcome::Done:
        return CallStatus::Done;
    case Outcome::Denied:
        return CallStatus::Denied;
    case Outcome::Cancelled:
        return CallStatus::Cancelled;
    case Outcome::Unknown:
        return CallStatus::Unknown;
    default:
        return CallStatus::Failed;
    }
}

QJsonObject Call::input() const
{
    if (started)
        return started->input.value_or(request.input);
    if (answer && answer->input)
        return *answer->input;
    return interrupt && interrupt->contextKey.isEmpty() ? interrupt->input : request.input;
}

QString Call::helperThread() const
{
    if (request.shape().kind != CallKind::Agent || request.does || !started)
        return {};
    return result ? result->details["thread"].toString() : helperThreadOf(request.key);
}

QStringList Timeline::add(const Event &event)
{
    QStringList touched;
    if (event.is<event::Prompt>()) {
        m_runTotals = {};
        m_end.reset();
        m_awaitsModel = true;
        m_endsInAttempts = false;
        m_attemptGroup = fromJson<event::Prompt>(QJsonObject{{"group", event.data["group"]}}).group;
        if (const QString text = event.data["text"].toString(); text.startsWith('/'))
            m_namedSkills.append(text);
    } else if (const QString source = event.data["source"].toString();
               event.is<event::Notice>() && !source.isEmpty()) {
        m_givenTexts.insert(qHash(event.data["text"].toString()));
        m_namedSkills.removeIf(
            [&](const QString &prompt) { return prompt.simplified().section(' ', 0, 0) == source; });
    } else if (event.is<event::Assistant>()) {
        addAssistant(event, touched);
    } else if (event.is<event::NestedCall>()) {
        const auto nested = event.as<event::NestedCall>();
        const Call *parent = call(nested.parentKey);
        const QString id =
            (parent ? parent->request.id : QString()) + nested.key.mid(nested.parentKey.size());
        addCall(event, {nested.key, nested.id.value_or(id), nested.name, nested.input, {}, {}, nested.does},
                nested.parentKey);
        touched = {nested.parentKey, nested.key};
    } else if (event.is<event::ScriptStarted>()) {
        const auto script = event.as<event::ScriptStarted>();
        if (Call *found = find(script.key))
            found->script = script;
        touched = {script.key};
    } else if (event.is<event::ScriptData>()) {
        m_uncommittedData = event.as<event::ScriptData>();
    } else if (event.is<event::CallStarted>()) {
        touched = {addStart(event)};
    } else if (event.is<event::ToolResult>()) {
        touched = {addResult(event)};
    } else if (event.is<event::Interrupt>()) {
        touched = {addInterrupt(event)};
    } else if (event.is<event::Answer>()) {
        touched = {addAnswer(event)};
    } else if (event.is<event::Snapshot>()) {
        touched = addSnapshot(event);
    } else if (event.is<event::Compaction>()) {
        const auto compaction = event.as<event::Compaction>();
        count(0, compaction.usage, 0, compaction.cost);
        m_contextTokens = compaction.tokensAfter;
    } else if (event.is<event::Spending>()) {
        const auto spending = event.as<event::Spending>();
        count(spending.steps, spending.usage, spending.cacheReadTokens, spending.cost);
        m_quota = spending.quota.isEmpty() ? m_quota : spending.quota;
    } else if (event.is<event::Attempts>()) {
        m_endsInAttempts = true;
    } else if (event.is<event::End>()) {
        m_end = event.as<event::End>();
        if (m_end->reason == EndReason::Limit)
            m_runTotals = {};
    }
    m_endsInAttempts &= !event.is<event::Assistant>() && !event.is<event::Answer>();
    followChecks(event);
    touched.removeIf([this](const QString &key) { return !m_callIndex.contains(key); });
    return touched;
}

void Timeline::followChecks(const Event &event)
{
    // A server's log must not cost an attempt its verdict.
    const auto changesFiles = [](const event::Snapshot &one) {
        return one.added + one.changed + one.deleted > 0 && !one.inBackground;
    };
    if (event.is<event::Checked>()) {
        m_verdict = event.as<event::Checked>();
        m_end.reset();
        m_isChecked = !m_verdict->handedBack;
        m_awaitsModel |= m_verdict->handedBack;
        m_checksHandedBack += m_verdict->handedBack ? 1 : 0;
    } else if (event.is<event::End>()) {
        m_isChecked &= m_end->reason == EndReason::Paused;
    } else if (event.is<event::Prompt>() || event.is<event::Assistant>() ||
               (event.is<event::Snapshot>() && changesFiles(m_snapshots.last()))) {
        m_verdict.reset();
    }
    if (event.is<event::Prompt>() || (event.is<event::End>() && m_end->reason == EndReason::Limit))
        m_checksHandedBack = 0;
}

const Call *Timeline::call(const QString &key) const
{
    const qsizetype index = m_callIndex.value(key, -1);
    return index < 0 ? nullptr : &m_calls[index];
}

void Timeline::forgetSettledCalls()
{
    m_callIndex.clear();
    m_stepCalls.clear();
    for (Call &call : std::exchange(m_calls, {})) {
        const bool mayGoOn = call.request.does && call.request.does->kind == CallKind::Agent;
        if (call.result && !mayGoOn && !(call.isScripts() && m_callIndex.contains(call.parentKey)))
            continue;
        m_callIndex.insert(call.request.key, m_calls.size());
        m_calls.append(std::move(call));
    }
}

Call *Timeline::find(const QString &key)
{
    const qsizetype index = m_callIndex.value(key, -1);
    return index < 0 ? nullptr : &m_calls[index];
}

void Timeline::addAssistant(const Event &event, QStringList &touched)
{
    const auto response = event.as<event::Assistant>();
    const bool failed = response.finish == Finish::Error;
    m_end.reset();
    m_lastFinish = response.finish;
    m_stepOverrides = response.overrides;
    m_awaitsModel = failed;
    m_namedSkills.clear();
    if (response.usage || !failed)
        count(failed || response.continuesStep ? 0 : 1, response.usage, response.cacheReadTokens,
              response.cost);
    if (response.usage)
        m_contextTokens = response.usage->input + response.usage->output;

    for (const ToolCall &request : response.toolCalls) {
        addCall(event, request, {});
        touched.append(request.key);
    }
    m_stepCalls = touched;
}

void Timeline::addCall(const Event &event, const ToolCall &request, const QString &parentKey)
{
    if (Call *parent = find(parentKey); parent && !parentKey.isEmpty())
        parent->children.append(request.key);
    m_callIndex.insert(request.key, m_calls.size());
    m_calls.append(
        {.request = request, .parentKey = parentKey, .requestEvent = event.id, .requestedAt = event.time});
}

QString Timeline::addStart(const Event &event)
{
    const auto started = event.as<event::CallStarted>();
    m_end.reset();
    if (Call *found = find(started.key)) {
        found->started = started;
        found->startEvent = event.id;
        found->startedAt = event.time;
        found->snapshotBefore = m_snapshots.isEmpty() ? QString() : m_snapshots.last().id;
    }
    return started.key;
}

QString Timeline::addResult(const Event &event)
{
    const auto result = event.as<event::ToolResult>();
    m_awaitsModel = m_awaitsModel || !result.parent;
    if (const QString version = result.details["seen"].toString(); !version.isEmpty()) {
        qint64 &lines = m_seenLines[version];
        const qint64 last = result.details["seenTo"].toInteger(allLines);
        if (result.details["startLine"].toInteger(1) - 1 <= lines)
            lines = std::max(lines, last);
    }
    if (result.details.contains("spent"))
        count(fromJson<Totals>(result.details["spent"]));
    if (result.ok && m_uncommittedData && m_uncommittedData->key == result.key)
        m_scriptData = std::exchange(m_uncommittedData, {})->value;
    if (Call *found = find(result.key)) {
        found->result = result;
        found->resultEvent = event.id;
        found->finishedAt = event.time;
    }
    return result.key;
}

QString Timeline::addInterrupt(const Event &event)
{
    const auto interrupt = event.as<event::Interrupt>();
    m_pending.append(interrupt);
    m_askedAt.insert(interrupt.id, event.time);

    Call *found = find(interrupt.key);
    if (!found || interrupt.kind == InterruptKind::Network)
        return interrupt.key;
    // A request for context leaves the call's approval in place.
    if (!interrupt.contextKey.isEmpty()) {
        found->waitsForContext = true;
    } else {
        found->interrupt = interrupt;
        found->answer.reset();
        found->started.reset();
    }
    return interrupt.key;
}

QString Timeline::addAnswer(const Event &event)
{
    const auto answer = event.as<event::Answer>();
    const auto pending = std::ranges::find(m_pending, answer.interrupt, &event::Interrupt::id);
    if (pending == m_pending.end())
        return {};
    const event::Interrupt interrupt = m_pending.takeAt(pending - m_pending.begin());
    const qint64 waited = event.time - m_askedAt.take(interrupt.id);
    if (m_end && m_end->reason == EndReason::Paused)
        m_end.reset();

    Call *found = find(interrupt.key);
    if (!found || interrupt.kind == InterruptKind::Network)
        return interrupt.key;
    found->waitedMs += waited;
    found->waitsForContext = false;
    if (interrupt.contextKey.isEmpty() || answer.decision == Decision::Deny) {
        found->interrupt = interrupt;
        found->answer = answer;
    }
    return interrupt.key;
}

QStringList Timeline::addSnapshot(const Event &event)
{
    const auto &snapshot = m_snapshots.emplace_back(event.as<event::Snapshot>());
    QStringList keys;
    if (snapshot.undone) {
        const QSet<QString> undone(snapshot.undone->begin(), snapshot.undone->end());
        for (Call &call : m_calls) {
            const std::optional<event::Snapshot> &own = call.snapshotAfter;
            const bool isUndone = own && (!own->files.isEmpty() || own->moves) && undone.contains(own->id);
            if (std::exchange(call.isUndone, isUndone) != isUndone)
                keys.append(call.request.key);
        }
    }
    const auto cover = [&](Call &call) {
        keys.append(call.request.key);
        call.snapshotAfter = snapshot;
        // What others changed while it ran is recorded just before.
        if (const qsizetype before = m_snapshots.size() - 2;
            before >= 0 &&
            (m_snapshots[before].cause == SnapshotCause::User || m_snapshots[before].inBackground))
            call.snapshotBefore = m_snapshots[before].id;
    };
    if (Call *found = find(snapshot.key);
        found && snapshot.cause == SnapshotCause::Call && !snapshot.inBackground) {
        cover(*found);
        // Where an agent runs its calls by itself, those of a step may share one.
        for (auto call = m_calls.rbegin(); call != m_calls.rend() && call->request.does &&
                                           (!call->snapshotAfter || call->snapshotAfter->id == snapshot.id);
             ++call) {
            if (call->started && call->started->changesFiles && !call->snapshotAfter)
                cover(*call);
        }
    }
    return keys;
}

void Timeline::count(int steps, const std::optional<Usage> &usage, qint64 cacheRead,
                     std::optional<double> cost)
{
    count({steps, usage.value_or(Usage()), cacheRead, cost.value_or(0), cost.has_value()});
}

void Timeline::count(const Totals &more)
{
    m_totals.add(more);
    m_runTotals.add(more);
}

void Totals::add(const Totals &more)
{
    steps += more.steps;
    usage.input += more.usage.input;
    usage.output += more.usage.output;
    cacheReadTokens += more.cacheReadTokens;
    cost += more.cost;
    costKnown = costKnown && more.costKnown;
}

} // namespace paddock
