#include "base/System.h"
#include "core/exchange/Formats.h"
#include "core/journal/Timeline.h"

namespace paddock {

namespace {

constexpr int maxDepth = 8;

qint64 countIn(const QJsonValue &value)
{
    return std::clamp<qint64>(value.toVariant().toLongLong(), 0, qint64(1) << 40);
}

event::Spending spendingIn(const QJsonValue &step)
{
    const QJsonValue metrics = step["is_copied_context"].toBool() ? QJsonValue() : step["metrics"];
    return {.steps = step["extra"]["steps"].toInt(1),
            .usage = {countIn(metrics["prompt_tokens"]), countIn(metrics["completion_tokens"])},
            .cacheReadTokens = countIn(metrics["cached_tokens"]),
            .cost = fromJson<std::optional<double>>(metrics["cost_usd"])};
}

// The format has no field for it, so each writer has its own.
Outcome outcomeIn(const QJsonValue &extra)
{
    const bool hasFailed = extra["is_error"].toBool() || extra["tool_result_is_error"].toBool() ||
                           extra["error"].toVariant().toBool() || extra["error"].isObject() ||
                           QStringList{"error", "failed", "failure"}.contains(extra["status"].toString());
    return enumFromName<Outcome>(extra["outcome"].toString())
        .value_or(hasFailed ? Outcome::Failed : Outcome::Done);
}

// A subagent's calls are nested under the call that started it.
class AtifReader {
public:
    explicit AtifReader(const EventSink &sink) : m_builder("ATIF", sink) {}

    ImportedConversation read(RecordFile &file)
    {
        Scope scope{*file.frame()};
        m_builder.setTitle(scope.document["extra"]["title"].toString());
        file.chooseList("subagent_trajectories");
        file.forEach([&](const Record &subagent) {
            scope.subagents.insert(subagent.json["trajectory_id"].toString(), subagent.json);
        });
        file.chooseList("steps");
        file.forEach([&](const Record &step) { addStep(step.json, scope); });
        skipUnused(scope);
        addRemainder(scope.document["final_metrics"]);
        if (scope.document["continued_trajectory_ref"].isString())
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
        for (const QJsonValue step : document["steps"].toArray())
            addStep(step, scope);
        skipUnused(scope);
    }

    // Some writers know only the sums.
    void addRemainder(const QJsonValue &sums)
    {
        const auto beyond = [&](const char *key, qint64 counted) {
            return std::max<qint64>(0, countIn(sums[key]) - counted);
        };
        const event::Spending rest{0,
                                   {beyond("total_prompt_tokens", m_spent.usage.input),
                                    beyond("total_completion_tokens", m_spent.usage.output)},
                                   beyond("total_cached_tokens", m_spent.cacheReadTokens),
                                   std::max(0.0, sums["total_cost_usd"].toDouble() - m_spent.cost)};
        if (rest.usage.input + rest.usage.output > 0 || rest.cost > 1e-6)
            m_builder.add(Event::of(rest));
    }

    void skipUnused(const Scope &scope)
    {
        for (qsizetype left = scope.subagents.size(); left > 0; --left)
            m_builder.skip("subagents that no call started");
    }

    void addStep(const QJsonValue &step, Scope &scope)
    {
        const QString source = step["source"].toString().toLower();
        m_builder.setTime(step["timestamp"]);
        const event::Spending spending = spendingIn(step);
        m_spent.add({0, spending.usage, spending.cacheReadTokens, spending.cost.value_or(0)});
        if (scope.depth == 0 && step["extra"]["is_sidechain"].toBool()) {
            m_builder.skip("steps of subagents that no call started");
            return step["metrics"].isObject() ? m_builder.add(Event::of(spending)) : void();
        }
        QList<ToolCall> calls;
        if (step["extra"]["compaction"].isObject() && scope.depth == 0)
            m_builder.add(Event::of(fromJson<event::Compaction>(step["extra"]["compaction"])));
        else if (source == "agent")
            calls = addAgentStep(step, scope);
        else if (source != "user" && source != "system")
            m_builder.skip(QString("steps of the source \"%1\"").arg(source));
        else if (scope.depth == 0 && source == "user")
            m_builder.add(Event::of(
                event::Prompt{textOf(step["message"]), fromJson<QList<Image>>(step["extra"]["images"])}));
        else if (scope.depth == 0)
            m_builder.addNotice(textOf(step["message"]));
        addResults(step["observation"]["results"].toArray(), calls, scope);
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
            if (scope.depth > 0 && (!m_lastAnswer.isEmpty() || step.toObject().contains("reasoning_content")))
                m_builder.skip("remarks and reasoning of subagents");
            m_lastAnswer = scope.depth > 0 ? textOf(step["message"]) : QString();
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
                scope.calls.insert(call.id, {call.key, call.id});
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

    // Results that name no call go to those that have none, in turn. A single one is of them all, as the
    // screen of a terminal is.
    void addResults(const QJsonArray &results, const QList<ToolCall> &calls, Scope &scope)
    {
        QHash<QString, qsizetype> placeOf;
        for (qsizetype place = 0; place < calls.size(); ++place)
            placeOf[calls[place].id] =
                placeOf.contains(calls[place].id) || calls[place].id.isEmpty() ? -1 : place;
        QList<QJsonArray> byCall(calls.size());
        QJsonArray unnamed;
        for (const QJsonValue result : results) {
            const qsizetype place = placeOf.value(result["source_call_id"].toString(), -1);
            (place < 0 ? unnamed : byCall[place]).append(result);
        }
        qsizetype lacking = std::ranges::count_if(byCall, &QJsonArray::isEmpty);
        const bool goInTurn = lacking == unnamed.size();
        for (const QJsonValue result : lacking == 0 ? unnamed : QJsonArray()) {
            if (scope.depth == 0)
                m_builder.addNotice(textOf(result["content"]));
            if (!result["subagent_trajectory_ref"].toArray().isEmpty())
                m_builder.skip("subagents that no call started");
        }
        for (qsizetype place = 0; place < calls.size(); ++place) {
            if (byCall[place].isEmpty() && !unnamed.isEmpty()) {
                --lacking;
                byCall[place] = goInTurn       ? QJsonArray{unnamed.at(unnamed.size() - lacking - 1)}
                                : lacking == 0 ? unnamed
                                               : QJsonArray{QJsonObject()};
            }
            if (!byCall[place].isEmpty())
                addResult(calls[place], byCall[place], scope);
        }
    }

    void addResult(const ToolCall &call, const QJsonArray &results, Scope &scope)
    {
        const QJsonValue extra = results.first()["extra"];
        const Outcome outcome = outcomeIn(extra);
        if (outcome != Outcome::Denied && outcome != Outcome::Invalid)
            m_builder.add(
                Event::of(event::CallStarted{.key = call.key, .allowedBy = extra["allowed_by"].toString()}));
        QStringList texts;
        for (const QJsonValue result : results) {
            texts.append(textOf(result["content"]));
            for (const QJsonValue reference : result["subagent_trajectory_ref"].toArray()) {
                const QJsonValue subagent = scope.subagents.take(reference["trajectory_id"].toString());
                if (subagent.isObject() && scope.depth < maxDepth) {
                    addSteps(subagent, call, scope.depth + 1);
                    if (const QString answer = std::exchange(m_lastAnswer, {});
                        !texts.last().contains(answer.trimmed()))
                        texts.last() = (texts.last() + "\n\n" + answer).trimmed();
                } else {
                    m_builder.skip(subagent.isObject() ? "subagents that are nested over 8 deep"
                                                       : "subagents that are in files of their own");
                }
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

    ConversationBuilder m_builder;
    Totals m_spent;
    QString m_lastAnswer;              // of the subagent that is being read
    QHash<QString, QString> m_parents; // their ids, by the keys of nested calls
};

} // namespace

Result<ImportedConversation> readAtif(RecordFile &document, const EventSink &sink)
{
    if (const QString version = (*document.frame())["schema_version"].toString("ATIF-v1.8");
        !version.startsWith("ATIF-v1.", Qt::CaseInsensitive))
        return fail(QString("It is %1, and Paddock reads version 1 of ATIF.").arg(version.left(40)));
    return AtifReader(sink).read(document);
}

} // namespace paddock
