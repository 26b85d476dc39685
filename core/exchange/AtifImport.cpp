#include "core/exchange/Atif.h"

#include "base/System.h"
#include "core/exchange/Formats.h"

namespace paddock {

namespace {

constexpr int maxDepth = 8;

qint64 countIn(const QJsonValue &value)
{
    return std::clamp<qint64>(value.toInteger(), 0, qint64(1) << 40);
}

event::Spending spendingIn(const QJsonValue &step)
{
    const QJsonValue metrics = step["metrics"];
    return {.steps = step["extra"]["steps"].toInt(1),
            .usage = {countIn(metrics["prompt_tokens"]), countIn(metrics["completion_tokens"])},
            .cacheReadTokens = countIn(metrics["cached_tokens"]),
            .cost = fromJson<std::optional<double>>(metrics["cost_usd"])};
}

// A subagent's calls are nested under the call that started it.
class AtifReader {
public:
    ImportedConversation read(const QJsonValue &document)
    {
        m_builder.setTitle(document["extra"]["title"].toString());
        addSteps(document, {}, 0);
        if (document["continued_trajectory_ref"].isString())
            m_builder.skip("the continuation, which is a file of its own");
        return m_builder.finish();
    }

private:
    struct Scope {
        QJsonValue document;
        ToolCall parent; // without a key at the top
        int depth = 0;
        QHash<QString, QJsonValue> subagents;
        QHash<QString, ToolCall> calls; // by id
    };

    void addSteps(const QJsonValue &document, const ToolCall &parent, int depth)
    {
        Scope scope{document, parent, depth};
        for (const QJsonValue subagent : document["subagent_trajectories"].toArray())
            scope.subagents.insert(subagent["trajectory_id"].toString(), subagent);
        for (const QJsonValue step : document["steps"].toArray()) {
            const QString source = step["source"].toString().toLower();
            m_builder.setTime(step["timestamp"]);
            QList<ToolCall> calls;
            if (source == "agent")
                calls = addAgentStep(step, scope);
            else if (source != "user" && source != "system")
                m_builder.skip(QString("steps of the source \"%1\"").arg(source));
            else if (depth == 0 && source == "user")
                m_builder.add(Event::of(
                    event::Prompt{textOf(step["message"]), fromJson<QList<Image>>(step["extra"]["images"])}));
            else if (depth == 0)
                m_builder.addNotice(textOf(step["message"]));
            addResults(step["observation"]["results"].toArray(), calls, scope);
        }
        for (qsizetype left = scope.subagents.size(); left > 0; --left)
            m_builder.skip("subagents that no call started");
    }

    QString textOf(const QJsonValue &content)
    {
        for (const QJsonValue part : content.toArray()) {
            if (part["source"].isObject())
                m_builder.skip("images and sounds, which are files of their own");
        }
        return ConversationBuilder::textOf(content);
    }

    QList<ToolCall> addAgentStep(const QJsonValue &step, Scope &scope)
    {
        QList<ToolCall> calls;
        for (const QJsonValue call : step["tool_calls"].toArray()) {
            calls.append({.key = randomId(),
                          .id = call["tool_call_id"].toString(),
                          .name = call["function_name"].toString(),
                          .input = call["arguments"].toObject()});
            readJson(call["extra"]["does"], calls.last().does);
        }
        const ToolCall script = step["extra"]["script"].isString()
                                    ? scope.calls.value(step["extra"]["script"].toString())
                                    : ToolCall();
        const ToolCall parent = script.key.isEmpty() ? scope.parent : script;
        if (!parent.key.isEmpty() || step["extra"]["aside"].toBool()) {
            if (step["metrics"].isObject())
                m_builder.add(Event::of(spendingIn(step)));
            if (scope.depth > 0 && !calls.isEmpty() && !textOf(step["message"]).isEmpty())
                m_builder.skip("remarks of subagents");
            if (parent.key.isEmpty())
                return {};
            for (ToolCall &call : calls) {
                call.key = script.key.isEmpty() ? call.key : script.key + '.' + call.key;
                m_builder.add(Event::of(
                    event::NestedCall{call.key, parent.key, call.name, call.input, call.id, call.does}));
                m_parents[call.key] = parent.id;
            }
        } else {
            addResponse(step, scope.document, calls);
        }
        for (const ToolCall &call : std::as_const(calls)) {
            if (script.key.isEmpty())
                scope.calls.insert(call.id, call);
        }
        return calls;
    }

    void addResponse(const QJsonValue &step, const QJsonValue &document, const QList<ToolCall> &calls)
    {
        event::Assistant &response = m_builder.response();
        response.text = textOf(step["message"]);
        response.reasoning = step["reasoning_content"].toString();
        response.model = step["model_name"].toString(document["agent"]["model_name"].toString());
        response.toolCalls = calls;
        response.error = step["extra"]["error"].toString();
        response.finish = !calls.isEmpty()           ? Finish::ToolCalls
                          : response.error.isEmpty() ? Finish::Stop
                                                     : Finish::Error;
        if (step["llm_call_count"] == 0) {
            response.continuesStep = true;
            response.cost = 0;
        } else if (const event::Spending spending = spendingIn(step); step["metrics"].isObject()) {
            response.usage = spending.usage;
            response.cacheReadTokens = spending.cacheReadTokens;
            response.cost = spending.cost;
        }
    }

    // A result that names no call is of all that have none of their own, as the screen of a terminal is.
    void addResults(const QJsonArray &results, const QList<ToolCall> &calls, Scope &scope)
    {
        QHash<QString, QJsonArray> byCall;
        for (const ToolCall &call : calls)
            byCall[call.id];
        QJsonArray shared;
        for (const QJsonValue result : results) {
            const auto own = byCall.find(result["source_call_id"].toString());
            (own == byCall.end() ? shared : *own).append(result);
        }
        const auto last = std::find_if(calls.rbegin(), calls.rend(),
                                       [&](const ToolCall &call) { return byCall[call.id].isEmpty(); });
        for (const ToolCall &call : calls) {
            if (!byCall[call.id].isEmpty())
                addResult(call, byCall[call.id], scope);
            else if (!shared.isEmpty())
                addResult(call, &call == &*last ? shared : QJsonArray{QJsonObject{{"content", ""}}}, scope);
        }
        for (const QJsonValue result : last == calls.rend() && scope.depth == 0 ? shared : QJsonArray())
            m_builder.addNotice(textOf(result["content"]));
    }

    void addResult(const ToolCall &call, const QJsonArray &results, Scope &scope)
    {
        const QJsonValue extra = results.first()["extra"];
        const Outcome outcome = enumFromName<Outcome>(extra["outcome"].toString())
                                    .value_or(extra["is_error"].toBool() ? Outcome::Failed : Outcome::Done);
        if (outcome != Outcome::Denied && outcome != Outcome::Invalid)
            m_builder.add(
                Event::of(event::CallStarted{.key = call.key, .allowedBy = extra["allowed_by"].toString()}));
        QStringList texts;
        for (const QJsonValue result : results) {
            texts.append(textOf(result["content"]));
            for (const QJsonValue reference : result["subagent_trajectory_ref"].toArray()) {
                const QJsonValue subagent = scope.subagents.take(reference["trajectory_id"].toString());
                if (subagent.isObject() && scope.depth < maxDepth)
                    addSteps(subagent, call, scope.depth + 1);
                else
                    m_builder.skip(subagent.isObject() ? "subagents that are nested over 8 deep"
                                                       : "subagents that are in files of their own");
            }
        }
        m_builder.add(Event::of(event::ToolResult{
            .key = call.key,
            .call = call.id,
            .parent = m_parents.contains(call.key) ? std::optional(m_parents[call.key]) : std::nullopt,
            .name = call.name,
            .ok = outcome == Outcome::Done,
            .outcome = outcome,
            .output = texts.join('\n'),
            .images = fromJson<QList<Image>>(extra["images"]),
            .details = {{"exitCode", extra["exit_code"]}, {"diff", extra["diff"]}}}));
    }

    ConversationBuilder m_builder{"ATIF"};
    QHash<QString, QString> m_parents; // their ids, by the keys of nested calls
};

} // namespace

Result<ImportedConversation> readAtif(const QJsonValue &document)
{
    if (const QString version = document["schema_version"].toString();
        !version.startsWith("ATIF-v1.", Qt::CaseInsensitive))
        return fail(QString("It is %1, and Paddock reads version 1 of ATIF.").arg(version.left(40)));
    return AtifReader().read(document);
}

} // namespace paddock
