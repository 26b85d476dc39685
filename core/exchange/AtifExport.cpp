#include "core/exchange/AtifExport.h"

#include "base/OrderedJson.h"
#include "core/config/OutsideAgents.h"
#include "core/exchange/Stretches.h"

#include <QDateTime>

namespace paddock {

namespace {

Json unlessEmpty(const QString &text)
{
    return text.isEmpty() ? Json() : Json(text);
}

// The format wants an image in a file of its own.
Json imagesOf(const QList<Image> &images)
{
    return images.isEmpty() ? Json() : Json(toJsonValue(images));
}

Json metricsOf(const std::optional<Usage> &usage, qint64 cached, std::optional<double> cost)
{
    if (!usage)
        return {};
    return {{"prompt_tokens", usage->input},
            {"completion_tokens", usage->output},
            {"cached_tokens", cached},
            {"cost_usd", cost ? Json(*cost) : Json()}};
}

class Trajectory {
public:
    Trajectory(Journal &journal, const Secrets &secrets, const Thread &thread)
        : m_journal(journal), m_secrets(secrets), m_thread(thread)
    {
    }

    // With `takeSteps`, the result is without those that it was given.
    Result<Json> ofThread(const std::function<void(const QList<Json> &)> &takeSteps = {})
    {
        Totals totals;
        const Result<> read = forEachStretch(m_journal, m_thread, m_secrets,
                                             [&](const QList<Event> &events, const Timeline &timeline) {
                                                 for (const Event &event : events)
                                                     add(timeline, event);
                                                 totals.add(timeline.totals());
                                                 if (takeSteps)
                                                     takeSteps(std::exchange(m_steps, {}));
                                             });
        if (!read || m_count == 0)
            return read ? fail("The thread holds no messages yet.") : fail(read.error());
        return document(m_thread.id)
            .set("final_metrics", {{"total_prompt_tokens", totals.usage.input},
                                   {"total_completion_tokens", totals.usage.output},
                                   {"total_cached_tokens", totals.cacheReadTokens},
                                   {"total_cost_usd", totals.costKnown ? Json(totals.cost) : Json()},
                                   {"total_steps", m_count}})
            .set("extra", {{"title", m_secrets.scrub(m_thread.title)}});
    }

private:
    Json document(const QString &id) const
    {
        const OutsideAgent *outside = outsideAgentOf(m_thread.settings.model);
        const QString agent = outside ? outside->name : m_thread.settings.agent;
        return {{"schema_version", "ATIF-v1.8"},
                {"session_id", m_thread.conversation},
                {"trajectory_id", id},
                {"agent", Json{{"name", agent.isEmpty() ? "paddock" : "paddock/" + agent},
                               {"version", PADDOCK_VERSION},
                               {"model_name", unlessEmpty(m_thread.settings.model.name)}}},
                {"steps", m_steps},
                {"subagent_trajectories", m_subagents.isEmpty() ? Json() : Json(m_subagents)}};
    }

    Json &addStep(const char *source, qint64 time, const QString &message)
    {
        return m_steps.emplace_back(
            Json{{"step_id", ++m_count},
                 {"timestamp", QDateTime::fromMSecsSinceEpoch(time).toUTC().toString(Qt::ISODateWithMs)},
                 {"source", source},
                 {"message", message}});
    }

    void add(const Timeline &timeline, const Event &event)
    {
        if (event.is<event::Prompt>()) {
            const auto prompt = event.as<event::Prompt>();
            addStep("user", event.time, prompt.text)
                .set("extra", prompt.images.isEmpty() ? Json() : Json{{"images", imagesOf(prompt.images)}});
        } else if (event.is<event::Assistant>()) {
            addResponse(timeline, event.as<event::Assistant>(), event.time);
        } else if (event.is<event::Spending>() || event.is<event::Compaction>()) {
            const auto spending = event.as<event::Spending>();
            if (event.is<event::Compaction>())
                addStep("system", event.time,
                        "The history was replaced by this summary:\n\n" + event.data["summary"].toString())
                    .set("extra", {{"compaction", Json{{"summary", event.data["summary"]},
                                                       {"keptMessages", event.data["keptMessages"]}}}});
            if (spending.usage.input + spending.usage.output > 0 || spending.cost > 0)
                addStep("agent", event.time, {})
                    .set("metrics", metricsOf(spending.usage, spending.cacheReadTokens, spending.cost))
                    .set("extra", {{"aside", true}, {"steps", spending.steps}});
        } else if (event.is<event::Checked>()) {
            const auto checked = event.as<event::Checked>();
            addStep("system", event.time,
                    QString("The check %1: %2\n%3")
                        .arg(checked.ok ? "passed" : "failed", checked.command, checked.output))
                .set("extra", {{"check_passed", checked.ok}});
        } else if (const QString text = event.data[event.is<event::End>() ? "message" : "text"].toString();
                   !text.isEmpty() && (event.is<event::Notice>() ||
                                       (event.is<event::End>() && event.data["reason"] != "paused"))) {
            addStep("system", event.time, text);
        }
    }

    void addResponse(const Timeline &timeline, const event::Assistant &response, qint64 time)
    {
        Json &step = addStep("agent", time, response.text);
        step.set("model_name", unlessEmpty(response.model))
            .set("reasoning_content", unlessEmpty(response.reasoning))
            .set("metrics", metricsOf(response.usage, response.cacheReadTokens, response.cost))
            .set("extra", response.error.isEmpty() ? Json() : Json{{"error", response.error}});
        if (response.continuesStep && response.reasoning.isEmpty())
            step.set("llm_call_count", 0);
        QStringList keys;
        for (const ToolCall &call : response.toolCalls)
            keys.append(call.key);
        addCalls(timeline, keys);
    }

    // To the last step. Those of a script follow in one that no model made.
    void addCalls(const Timeline &timeline, const QStringList &keys)
    {
        QList<Json> calls;
        QList<Json> results;
        QSet<QString> ids;
        QList<std::pair<const Call *, QString>> scripts;
        for (const QString &key : keys) {
            const Call &call = *timeline.call(key);
            const QString id =
                call.request.id.isEmpty() || ids.contains(call.request.id) ? key : call.request.id;
            ids.insert(id);
            calls.append(
                {{"tool_call_id", id},
                 {"function_name", call.request.name},
                 {"arguments", inOrder(call.input(), call.request.order.value_or(QString()))},
                 {"extra", call.request.does ? Json{{"does", toJson(*call.request.does)}} : Json()}});
            const bool isScript =
                !call.children.isEmpty() && timeline.call(call.children.first())->isScripts();
            if (isScript)
                scripts.append({&call, id});
            const Json reference = isScript ? Json() : addSubagent(timeline, call);
            if (call.result || !reference.isAbsent())
                results.append(
                    resultOf(call).set("source_call_id", id).set("subagent_trajectory_ref", reference));
        }
        if (!calls.isEmpty())
            m_steps.last()
                .set("tool_calls", calls)
                .set("observation", results.isEmpty() ? Json() : Json{{"results", results}});
        for (const auto &[script, id] : std::as_const(scripts)) {
            addStep("agent", script->startedAt, {}).set("llm_call_count", 0).set("extra", {{"script", id}});
            addCalls(timeline, script->children);
        }
    }

    static Json resultOf(const Call &call)
    {
        if (!call.result)
            return Json::object();
        const Json details = call.result->details;
        return {{"content", call.result->output},
                {"extra", Json{{"outcome", nameOf(call.result->outcome)},
                               {"exit_code", details["exitCode"]},
                               {"diff", details["diff"]},
                               {"images", imagesOf(call.result->images)},
                               {"allowed_by", call.started ? unlessEmpty(call.started->allowedBy) : Json()},
                               {"snapshot", call.snapshotAfter ? Json(call.snapshotAfter->id) : Json()}}}};
    }

    // A helper has a thread of its own. Of another agent's subagent, only the calls are known.
    Json addSubagent(const Timeline &timeline, const Call &call)
    {
        const auto helper = call.helperThread().isEmpty() || !m_thread.settings.helps.isEmpty()
                                ? cancelled()
                                : m_journal.thread(call.helperThread());
        Result<Json> embedded = cancelled();
        if (helper && helper->conversation == m_thread.conversation) {
            embedded = Trajectory(m_journal, m_secrets, *helper).ofThread();
        } else if (!call.children.isEmpty()) {
            Trajectory own(m_journal, m_secrets, m_thread);
            own.addStep("user", call.requestedAt, call.input()[call.request.shape().subject].toString());
            for (const QString &key : call.children) {
                own.addStep("agent", timeline.call(key)->requestedAt, {});
                own.addCalls(timeline, {key});
            }
            embedded = own.document(call.request.key);
        }
        if (!embedded)
            return {};
        m_subagents.append(*embedded);
        return QList{Json{{"trajectory_id", (*embedded)["trajectory_id"]}}};
    }

    Journal &m_journal;
    const Secrets &m_secrets;
    const Thread &m_thread;
    qint64 m_count = 0;
    QList<Json> m_steps;
    QList<Json> m_subagents;
};

} // namespace

Result<> exportAtif(Journal &journal, const Thread &thread, const Secrets &secrets, const ByteSink &write)
{
    const char *separator = "{\"schema_version\":\"ATIF-v1.8\",\"steps\":[\n";
    const auto writeSteps = [&](const QList<Json> &steps) {
        for (const Json &step : steps)
            write(std::exchange(separator, ",\n") + step.text());
    };
    return Trajectory(journal, secrets, thread).ofThread(writeSteps).map([&](Json rest) {
        write("\n]," + rest.set("schema_version", {}).set("steps", {}).text().mid(1) + '\n');
    });
}

} // namespace paddock
