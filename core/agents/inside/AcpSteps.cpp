#include "core/agents/inside/AcpSteps.h"

#include "base/System.h"
#include "sandbox/client/Sandbox.h"

namespace paddock {

namespace {

constexpr int maxCallsInStep = 5000;

bool isSameCall(ToolCall one, ToolCall other)
{
    one.input.remove("label");
    other.input.remove("label");
    return one.name == other.name && one.input == other.input && one.shape().kind == other.shape().kind;
}

} // namespace

AcpSteps::Calls::iterator AcpSteps::find(const QString &id)
{
    return std::ranges::find(m_open, id, &AcpCall::id);
}

Task<Result<>> AcpSteps::take(Json update)
{
    const QString kind = update["sessionUpdate"].toString();
    if (kind == "tool_call" || kind == "tool_call_update")
        co_return co_await takeCall(update, kind == "tool_call");
    if (kind == "plan" && std::exchange(m_plan, update["entries"]) != update["entries"]) {
        m_open.push_back(AcpCall::ofPlan(m_plan));
        co_return co_await takeCall({{"toolCallId", m_open.back().id()}}, false);
    }
    const bool isThought = kind == "agent_thought_chunk";
    if ((!isThought && kind != "agent_message_chunk") || m_repeatsText)
        co_return success();
    const Json block = update["content"];
    QString text = block["text"].toString(block["resource"]["text"].toString(block["uri"].toString()));
    if (!isThought && std::exchange(m_messageId, update["messageId"]) != update["messageId"] &&
        !m_text.isEmpty())
        text.prepend("\n\n");
    text = thread.screen().secrets().scrub(text);
    (isThought ? m_reasoning : m_text) += text;
    emit thread.notifier().textStreamed(thread.id(), isThought ? QString() : text,
                                        isThought ? text : QString());
    co_return success();
}

Task<Result<>> AcpSteps::takeCall(Json update, bool isNew)
{
    auto call = find(update["toolCallId"].toString());
    if (call == m_open.end() && !isNew)
        co_return success(); // it was refused, and has its result
    if (call == m_open.end())
        call = m_open.emplace(call, update["toolCallId"].toString());
    if (isNew && ++m_callsInStep > maxCallsInStep)
        co_return fail(QString("The agent reported more than %1 calls in one step.").arg(maxCallsInStep));
    call->update(update);
    if (!call->hasEnded())
        co_return success();
    Result<> stored = call->key.isEmpty() ? recordStep() : success();
    stored = stored.and_then([&] { return hasBegun(call->key) ? success() : markBegun(call->key, {}); });
    const AcpCall ended = *call;
    m_open.erase(call);
    if (!stored)
        co_return stored;
    // It may have printed a secret that it has just made.
    const auto outputNow = [&] { return ended.output(thread.screen(), workspace.sandbox.info()); };
    const ToolOutput output = outputNow();
    const bool foundSecrets = co_await workspace.checkpoints.findSecretsOf(ended.key, output.text);
    co_await ledger.finish(ended.key, foundSecrets ? outputNow() : output);
    co_return success();
}

// Beside its conversation, an agent asks its model for such things as titles and summaries.
Result<> AcpSteps::take(const Gateway::Passed &passed)
{
    m_usesGateway = true;
    m_offersTools |= passed.offersTools;
    m_callsInStep = 0;
    if (passed.response.finish == Finish::Error || passed.offersTools != m_offersTools)
        return recordAside(passed);
    const auto earlier = std::exchange(m_reply, passed);
    m_repeatsText = false;
    return earlier ? recordAside(*earlier) : success();
}

Result<> AcpSteps::recordAside(const Gateway::Passed &passed)
{
    const event::Assistant &response = passed.response;
    return thread.record(event::Spending{.steps = response.usage ? 1 : 0,
                                         .usage = response.usage.value_or(Usage()),
                                         .cacheReadTokens = response.cacheReadTokens,
                                         .cost = response.usage ? response.cost : 0,
                                         .model = response.model},
                         &passed.exchange);
}

Result<> AcpSteps::recordStep(std::optional<Finish> finish)
{
    QList<ToolCall> calls;
    for (AcpCall &call : m_open) {
        if (!call.key.isEmpty())
            continue;
        ToolCall request = call.request(thread, workspace.sandbox.info());
        const auto earlier = std::ranges::find_if(m_expected, [&](const QString &key) {
            return isSameCall(thread.timeline().call(key)->request, request);
        });
        const bool isExpected = earlier != m_expected.end();
        call.key = request.key = isExpected ? m_expected.takeAt(earlier - m_expected.begin()) : randomId();
        if (!isExpected)
            calls.append(request);
    }
    if (!finish && calls.isEmpty() && m_text.isEmpty() && m_reasoning.isEmpty())
        return {};
    const auto reply = std::exchange(m_reply, {});
    event::Assistant step = reply ? reply->response : event::Assistant{.model = thread.settings().agent};
    if (!reply && m_usesGateway) {
        step.continuesStep = true;
        step.cost = 0;
    }
    const Secrets secrets = thread.screen().secrets();
    step.text = secrets.scrub(std::exchange(m_text, {}));
    step.reasoning = secrets.scrub(std::exchange(m_reasoning, {}));
    step.toolCalls = calls;
    step.finish = finish.value_or(calls.isEmpty() ? Finish::Stop : Finish::ToolCalls);
    step.error = finish == Finish::Error ? cancelled().value().message : QString();
    step.provider = event::Assistant::acpProvider;
    step.native = {};
    return thread.record(step, reply ? &reply->exchange : nullptr);
}

bool AcpSteps::hasBegun(const QString &key) const
{
    const Call *call = thread.timeline().call(key);
    return call && call->started;
}

bool AcpSteps::hasRunningCalls() const
{
    return std::ranges::any_of(m_open, [this](const AcpCall &call) { return hasBegun(call.key); });
}

bool AcpSteps::hasUnrecorded() const
{
    return std::ranges::any_of(m_open, [this](const AcpCall &call) {
        return call.key.isEmpty() || (call.hasBegun() && !hasBegun(call.key));
    });
}

Result<> AcpSteps::markBegun(const QString &key, const QString &allowedBy)
{
    const bool changesFiles = !thread.timeline().call(key)->request.shape().onlyLooks();
    if (changesFiles && !m_changing.contains(key))
        m_changing.append(key);
    if (!thread.runningCalls.contains(key))
        thread.runningCalls.append(key);
    return thread.record(
        event::CallStarted{.key = key,
                           .allowedBy = allowedBy,
                           .changesFiles = changesFiles,
                           .noSnapshot = changesFiles && !workspace.checkpoints.takesSnapshots()
                                             ? "Snapshots are turned off in the configuration."
                                             : ""});
}

Result<> AcpSteps::flush()
{
    Result<> stored = recordStep();
    for (const AcpCall &call : m_open) {
        if (stored && call.hasBegun() && !hasBegun(call.key) && !thread.timeline().call(call.key)->interrupt)
            stored = markBegun(call.key, {});
    }
    return stored.and_then([this] { return recordUnclaimed(); });
}

Result<> AcpSteps::recordUnclaimed()
{
    const auto unclaimed = std::exchange(m_reply, {});
    return unclaimed ? recordAside(*unclaimed) : success();
}

QStringList AcpSteps::openKeys() const
{
    QStringList keys;
    for (const AcpCall &call : m_open)
        keys.append(call.key);
    keys.removeAll(QString());
    return keys;
}

Task<Result<>> AcpSteps::giveUpRunningCalls()
{
    for (const AcpCall &call : std::exchange(m_open, {})) {
        if (hasBegun(call.key))
            co_await ledger.finish(
                call.key,
                {Outcome::Unknown, "The agent was ended while this call ran, so its outcome is unknown."});
    }
    co_return co_await snapshot({});
}

Task<Result<QString>> AcpSteps::takeAsked(Json request, Cancel cancel)
{
    const QString id = request["toolCall"]["toolCallId"].toString();
    auto call = find(id);
    // One that is asked about again wants more than was allowed.
    if (const Call *known = call == m_open.end() ? nullptr : thread.timeline().call(call->key);
        known && known->started && !known->started->allowedBy.isEmpty())
        co_await ledger.finish(std::exchange(call->key, {}),
                               {.text = "It asked for more, as the next call."});
    if (call == m_open.end())
        call = m_open.emplace(call, id);
    call->update(request["toolCall"]);
    // What is approved must be all that is known by now.
    if (const Call *known = thread.timeline().call(call->key);
        known && !isSameCall(known->request, call->request(thread, workspace.sandbox.info())))
        co_await ledger.finish(std::exchange(call->key, {}),
                               {Outcome::Cancelled, "The agent restated this as the next call."});
    if (++m_callsInStep > maxCallsInStep)
        co_return fail(QString("The agent asked more than %1 times in one step.").arg(maxCallsInStep));
    // So an agent that makes one call at a time gets a snapshot for each.
    const Result<> saved = hasRunningCalls() ? success() : co_await snapshot(cancel);
    co_return saved.and_then([this] { return recordStep(); }).map([&] { return call->key; });
}

Tool AcpSteps::toolFor(const QString &key) const
{
    Tool tool = toolOf(thread.timeline().call(key)->request);
    if (const auto call = std::ranges::find(m_open, key, &AcpCall::key); call != m_open.end())
        tool.preview = std::bind_front(&AcpCall::preview, &*call);
    return tool;
}

Task<> AcpSteps::refuse(QString key, ToolOutput output)
{
    std::erase_if(m_open, [&](const AcpCall &call) { return call.key == key; });
    co_await ledger.finish(key, output);
}

Task<Result<>> AcpSteps::snapshot(Cancel cancel)
{
    const QString key = m_changing.value(0);
    m_changing.removeIf([open = openKeys()](const QString &one) { return !open.contains(one); });
    // The guest judges guarded files, and reports what was written, when a command ends. The agent never
    // does.
    if (const auto sandbox = workspace.sandbox.running(); sandbox && co_await sandbox->run({})) {
        if (const QString held = co_await workspace.heldChanges.collect(sandbox, key); !held.isEmpty())
            thread.note(event::Notice{held, true, true});
    }
    const Result<> saved = co_await workspace.checkpoints.betweenSteps(
        key.isEmpty() ? event::Snapshot::unreportedPrefix + randomId() : key, cancel);
    if (!saved)
        co_return saved;
    co_return succeeded(
        co_await workspace.finder.updateBeforeCall(workspace.checkpoints.takesSnapshots(), cancel));
}

Task<Result<>> AcpSteps::settle(std::optional<Finish> finish)
{
    const bool isLast = m_open.empty() && m_expected.isEmpty();
    const bool hasLastWord = finish && isLast && (m_reply || !m_text.isEmpty());
    // The snapshot belongs before the answer, as it does when the model is asked.
    Result<> stored =
        hasLastWord
            ? success()
            : recordStep(finish || !isLast || m_text.isEmpty() ? std::nullopt : std::optional(Finish::Error));
    for (const AcpCall &call : std::exchange(m_open, {}))
        co_await ledger.finish(
            call.key, {Outcome::Cancelled, finish ? "The agent ended its turn without a word on this call."
                                                  : "The agent was stopped before this call finished."});
    co_await stopExpecting();
    Result<> saved = co_await snapshot({});
    if (stored && finish && (hasLastWord || finish != Finish::Stop || thread.timeline().awaitsModel()))
        stored = recordStep(finish);
    co_return stored.and_then([this] { return flush(); }).and_then([&] { return saved; });
}

void AcpSteps::expectAgain(const QStringList &keys, bool repeatsText)
{
    m_expected = keys;
    m_repeatsText = repeatsText;
}

Task<> AcpSteps::stopExpecting()
{
    m_repeatsText = false;
    for (const QString &key : std::exchange(m_expected, {}))
        co_await ledger.finish(
            key, {Outcome::Cancelled, "The agent was started anew, and did not make this call again."});
}

} // namespace paddock
