#include "core/agents/outside/AgentLink.h"

#include "base/System.h"
#include "core/net/JsonRpcPeer.h"

namespace paddock {

namespace {

// Each of these works on this machine, or at the provider past the sandbox's network rules.
constexpr auto featuresOff =
    "shell_tool unified_exec shell_snapshot view_image apps plugins hooks browser_use browser_use_external "
    "in_app_browser computer_use image_generation memories goals skill_mcp_dependency_install skill_search "
    "tool_suggest workspace_dependencies";

QString textOf(const Json &content)
{
    QStringList parts;
    for (const Json &part : content.items())
        parts.append(part["text"].toString());
    return content.toString(parts.join('\n'));
}

QString dataUrl(const Image &image)
{
    return "data:" + image.mediaType + ";base64," + image.bytes.toBase64();
}

class CodexLink : public AgentLink {
public:
    using AgentLink::AgentLink;

    Task<Result<AgentOffer>> start(QList<Turn> turns, Cancel cancel) override
    {
        const Result<QByteArray> models = turns.isEmpty() ? QByteArray() : co_await modelTable(cancel);
        const Result<> started = models.and_then(
            [this](const QByteArray &table) { return m_program.start(m_setup.blindfold, launch(table)); });
        if (!started)
            co_return fail(started.error());
        Result<AgentOffer> offer = co_await greet(cancel);
        if (!offer || turns.isEmpty())
            co_return offer;
        if (!offer->isSignedIn)
            co_return fail(signedOut());
        while (!turns.isEmpty() && !turns.last().response)
            m_firstMessages.prepend(turns.takeLast());
        Result<> ready = co_await startThread(cancel);
        if (ready && !turns.isEmpty())
            ready = succeeded(co_await ask(
                "thread/inject_items",
                {{"threadId", m_thread}, {"items", itemsOf(turns, Protocol::OpenAiResponses)}}, cancel));
        co_return ready.and_then([&] { return offer; });
    }

    Task<Result<>> begin(QList<Turn> messages, Cancel cancel) override
    {
        messages = std::exchange(m_firstMessages, {}) + messages;
        if (messages.size() == 1 && messages[0].text.trimmed() == "/compact")
            co_return co_await compact(cancel);
        m_isBusy = m_isInTurn = true;
        const QString effort = m_setup.endpoint.model.effort;
        co_return succeeded(co_await ask("turn/start",
                                         {{"threadId", m_thread},
                                          {"input", inputOf(messages)},
                                          {"environments", QList<Json>()},
                                          {"effort", effort.isEmpty() ? Json() : Json(effort)}},
                                         cancel));
    }

    Task<Result<>> compact(Cancel cancel) override
    {
        m_isBusy = m_isInTurn = true;
        co_return succeeded(co_await ask("thread/compact/start", {{"threadId", m_thread}}, cancel));
    }

    Task<Result<>> steer(QList<Turn> messages, Cancel cancel) override
    {
        co_return succeeded(co_await ask(
            "turn/steer", {{"threadId", m_thread}, {"expectedTurnId", m_turn}, {"input", inputOf(messages)}},
            cancel));
    }

    void answer(const QString &id, const event::ToolResult &result) override
    {
        QList<Json> items{Json{{"type", "inputText"}, {"text", result.output}}};
        for (const Image &image : result.images)
            items.append(Json{{"type", "inputImage"}, {"imageUrl", dataUrl(image)}});
        m_requests.take(id).resolve(Json{{"success", result.ok}, {"contentItems", items}});
    }

    Task<> close() override
    {
        co_await AgentLink::close();
        co_await m_peer.close();
    }

private:
    // Its own apply_patch would hide Paddock's, and only its table of models turns that off.
    Task<Result<QByteArray>> modelTable(Cancel cancel)
    {
        const Deferred<Result<QByteArray>> printed;
        AgentProcess lister(m_agent);
        lister.onLine = [&](const QByteArray &line) { printed.resolve(line); };
        lister.onEnd = [&](const Error &error) { printed.resolve(fail(explained(error))); };
        if (const Result<> started = lister.start(m_setup.blindfold, {{"debug", "models"}}); !started)
            co_return fail(started.error());
        const std::stop_callback onCancel(cancel, [printed] { printed.resolve(cancelled()); });
        co_return (co_await printed).and_then(Json::parse).map([](Json table) {
            QList<Json> models = table["models"].items();
            for (Json &model : models)
                model.set("apply_patch_tool_type", QJsonValue());
            return table.set("models", models).text();
        });
    }

    AgentProcess::Launch launch(const QByteArray &models) const
    {
        QStringList settings{"notify=[]", "web_search=\"disabled\"", "project_doc_max_bytes=0",
                             "tool_output_token_limit=1000000", "include_permissions_instructions=false",
                             "skills.include_instructions=false", "suppress_unstable_features_warning=true",
                             "tools.update_plan.enabled=true",
                             "tools.experimental_request_user_input.enabled=false",
                             // In a script, a call that waits for its approval would time out.
                             "features.code_mode.direct_only_tool_namespaces=[\"functions\"]"};
        for (const QString &feature : QString(featuresOff).split(' '))
            settings << "features." + feature + "=false";
        // Only the second kind of subagent gets Paddock's tools.
        for (const QString name : {"agents.enabled", "features.multi_agent", "features.multi_agent_v2",
                                   "features.multi_agent_v2_dynamic_tools"})
            settings << name + (m_setup.hasSubagents ? "=true" : "=false");
        AgentProcess::Launch launch{{"app-server"}, {{"CODEX_EXEC_SERVER_URL", "none"}}};
        if (!models.isEmpty()) {
            // A subagent starts from its parent's stored session, which so has to exist, but must not last.
            launch.scratchFolder = m_agent.home() + "/sessions";
            settings << "sqlite_home=" + Json(launch.scratchFolder).text();
            launch.fileName = m_setup.blindfold.folder + "/.paddock-models.json";
            launch.file = models;
            settings << "model_catalog_json=" + Json(launch.fileName).text();
        }
        for (const QString &setting : std::as_const(settings))
            launch.arguments << "-c" << setting;
        return launch;
    }

    Task<Result<AgentOffer>> greet(Cancel cancel)
    {
        const Json hello{{"clientInfo", Json{{"name", "paddock"}, {"version", PADDOCK_VERSION}}},
                         {"capabilities", Json{{"experimentalApi", true}}}};
        const Result<Json> greeted = co_await ask("initialize", hello, cancel);
        if (!greeted)
            co_return fail(greeted.error());
        m_peer.notify("initialized");
        const Result<Json> account = co_await ask("account/read", Json::object(), cancel);
        const Result<Json> models = account ? co_await ask("model/list", Json::object(), cancel) : account;
        if (!models)
            co_return fail(models.error());

        const bool hasOwnAccess =
            (*account)["account"].isObject() || !(*account)["requiresOpenaiAuth"].toBool();
        m_usesOwnServer = hasOwnAccess && m_setup.endpoint.model.baseUrl.isEmpty();
        m_isOnPlan = m_usesOwnServer && (*account)["account"]["type"] == "chatgpt";
        AgentOffer offer{(*greeted)["userAgent"].toString().section(' ', 0, 0).section('/', 1),
                         hasOwnAccess || !key().isEmpty() || !m_setup.endpoint.model.baseUrl.isEmpty()};
        offer.commands = {{"compact", "Summarise the conversation to free up context"}};
        for (const Json &listed : (*models)["data"].items()) {
            AgentOffer::Model model{listed["model"].toString(), listed["displayName"].toString()};
            for (const Json &effort : listed["supportedReasoningEfforts"].items())
                model.efforts.append(effort["reasoningEffort"].toString());
            if (listed["isDefault"].toBool())
                offer.models.prepend({OutsideAgent::defaultModel, "Default", model.efforts});
            offer.models.append(model);
        }
        co_return offer;
    }

    Json threadConfig(const Json &usersServers) const
    {
        // They would run on this machine, and their calls would pass no rule.
        Json servers = Json::object();
        for (const auto &[name, server] : usersServers.members())
            servers.set(name, Json{{"enabled", false}});
        Json config{{"mcp_servers", servers}};
        if (m_usesOwnServer)
            return config;
        const bool isOpenAis = m_setup.endpoint.model.baseUrl.isEmpty();
        const Json provider{
            {"name", "Paddock"},
            {"wire_api", "responses"},
            {"base_url", isOpenAis ? "https://api.openai.com/v1" : m_setup.endpoint.url().toString()},
            {"env_key", key().isEmpty() ? Json() : Json(m_setup.endpoint.provider.keyVariable)}};
        return config.set("model_providers.paddock", provider).set("model_provider", "paddock");
    }

    Task<Result<>> startThread(Cancel cancel)
    {
        const Result<Json> users = co_await ask("config/read", Json::object(), cancel);
        if (!users)
            co_return fail(users.error());
        QList<Json> tools;
        for (const OfferedTool &tool : m_setup.tools)
            tools.append(Json{{"type", "function"},
                              {"name", tool.name},
                              {"description", tool.description},
                              {"inputSchema", tool.schema}});
        const QString model = m_setup.endpoint.model.name;
        // Should a tool of its own be left after all, it has to ask, and is refused.
        const Result<Json> started =
            co_await ask("thread/start",
                         {{"environments", QList<Json>()},
                          {"approvalPolicy", "untrusted"},
                          {"approvalsReviewer", "user"},
                          {"sandbox", "read-only"},
                          {"experimentalRawEvents", true},
                          {"model", model == OutsideAgent::defaultModel ? Json() : Json(model)},
                          {"config", threadConfig((*users)["config"]["mcp_servers"])},
                          {"developerInstructions", m_setup.instructions},
                          {"dynamicTools", tools}},
                         cancel);
        if (!started)
            co_return fail(started.error());
        if ((*started)["thread"]["environments"] != Json(QList<Json>()))
            co_return fail(unusable("Its own file and shell tools cannot be turned off."));
        m_thread = (*started)["thread"]["id"].toString();
        m_model = (*started)["model"].toString();
        co_return success();
    }

    static QList<Json> inputOf(const QList<Turn> &messages)
    {
        QList<Json> input;
        for (const Turn &message : messages) {
            input.append(Json{{"type", "text"}, {"text", message.text}});
            for (const Image &image : message.images)
                input.append(Json{{"type", "image"}, {"url", dataUrl(image)}});
        }
        return input;
    }

    Task<Result<Json>> ask(QString method, Json params, Cancel cancel)
    {
        const Result<Json> answer = co_await m_peer.request({method, params, startSeconds, cancel});
        if (answer || cancel.stop_requested() || m_loss)
            co_return answer;
        const QString said = answer.error().message;
        co_return fail(said.contains("unknown variant") || said.contains("-32601")
                           ? unusable(said.left(200))
                           : Error{m_agent.title + " cannot go on. " + said});
    }

    Task<Result<>> transmit(Json message, Cancel)
    {
        send(message);
        co_return success();
    }

    void lose(const Error &error) override
    {
        AgentLink::lose(error);
        m_peer.lose(error);
        for (const auto &request : std::exchange(m_requests, {}))
            request.resolve(fail(error));
    }

    bool receive(const Json &message, const QByteArray &line) override
    {
        m_peer.receive(line);
        const QString method = message["method"].toString();
        return m_isBusy && !method.isEmpty() && !method.endsWith("delta", Qt::CaseInsensitive) &&
               !method.startsWith("account/");
    }

    Task<Result<Json>> serve(QString method, Json params)
    {
        if (method.contains("approval", Qt::CaseInsensitive))
            lose(usedOwnTool(method));
        if (method != "item/tool/call" || m_loss)
            co_return fail("Paddock does not serve this.", Error::Kind::NotFound);
        const ToolCall call{.id = params["callId"].toString(),
                            .name = params["tool"].toString(),
                            .input = params["arguments"].toQt().toObject()};
        const Deferred<Result<Json>> answer = m_requests[call.id];
        report(report::Request{call});
        co_return co_await answer;
    }

    void read(const QString &method, const Json &params)
    {
        const QString thread = params["threadId"].toString();
        if (method == "account/rateLimits/updated")
            readQuota(params["rateLimits"]);
        else if (method == "turn/started" && thread == m_thread)
            m_turn = params["turn"]["id"].toString();
        else if (m_isBusy)
            readWork(method, thread, params);
    }

    void readWork(const QString &method, const QString &thread, const Json &params)
    {
        if (method == "turn/started")
            m_working.insert(thread);
        else if (method == "turn/completed")
            readTurnEnd(thread, params["turn"]);
        else if (method == "rawResponseItem/completed" && (thread != m_thread || params["turnId"] == m_turn))
            readItem(thread, params["item"]);
        else if (method == "rawResponse/completed")
            readResponseEnd(thread, params["usage"]);
        else if (method == "item/started" || method == "item/completed")
            readActivity(thread, params["item"], method == "item/started");
        else if (method == "error" && params["willRetry"].toBool())
            onActivity({Activity::Kind::Retry, params["error"]["additionalDetails"].toString(), now()});
        else if (thread != m_thread || m_compaction)
            return;
        else if (method == "item/agentMessage/delta")
            stream(params["delta"].toString(), {});
        else if (method == "item/reasoning/summaryTextDelta" || method == "item/reasoning/textDelta")
            stream({}, params["delta"].toString());
    }

    ToolCall callIn(const Json &item) const
    {
        ToolCall call{.id = item["call_id"].toString(), .name = item["name"].toString()};
        const QString arguments = item["arguments"].toString();
        Json input = item["input"].isString() ? Json{{"input", item["input"]}}
                                              : Json::parse(arguments.toUtf8()).value_or(Json());
        if (!input.isObject())
            call.malformed = arguments;
        if (call.name == "update_plan") {
            call.does = CallShape{CallKind::Plan, "plan", "step"};
        } else if (call.name == "spawn_agent") {
            call.does = CallShape{CallKind::Agent, "message"};
            input.set("label", input["task_name"]);
        } else if (item["type"] != "function_call" ||
                   item["namespace"].toString("functions") != "functions" || !call.malformed.isEmpty() ||
                   std::ranges::count(m_setup.tools, call.name, &OfferedTool::name) == 0) {
            call.does.emplace();
        }
        call.input = input.toQt().toObject();
        call.order = QString(input.outline().text());
        return call;
    }

    // Whatever enters a conversation's history.
    void readItem(const QString &thread, const Json &item)
    {
        const QString type = item["type"].toString();
        const bool isAnswer = type == "message" && item["role"] == "assistant";
        const bool isCall = type == "function_call" || type == "custom_tool_call";
        if (type.endsWith("_call_output")) {
            if (thread == m_thread)
                closeReply();
            report(report::Result{item["call_id"].toString(), textOf(item["output"])});
        } else if (thread != m_thread) {
            if (isAnswer)
                m_answers[thread] = textOf(item["content"]);
            if (isCall)
                report(report::Reply{m_lanes.value(thread, thread), {.toolCalls = {callIn(item)}}});
        } else if (m_compaction) {
            m_compaction->summary += isAnswer ? textOf(item["content"]) : QString();
        } else if (isCall) {
            openReply().toolCalls.append(callIn(item));
        } else if (isAnswer || type == "reasoning") {
            QString &text = isAnswer ? openReply().text : openReply().reasoning;
            text += (text.isEmpty() ? "" : "\n\n") + textOf(item[isAnswer ? "content" : "summary"]);
        }
    }

    void readResponseEnd(const QString &thread, const Json &counts)
    {
        const Usage usage{counts["inputTokens"].toInteger(), counts["outputTokens"].toInteger()};
        const qint64 cached = counts["cachedInputTokens"].toInteger();
        const qint64 written = counts["cacheWriteInputTokens"].toInteger();
        const ModelFacts facts =
            m_model == m_setup.endpoint.model.name ? m_setup.endpoint.facts : modelFacts({}, m_model);
        const auto cost = m_isOnPlan ? 0 : facts.costOf(usage.input, usage.output, cached, written);
        if (thread != m_thread || m_compaction)
            return report(event::Spending{m_compaction ? 0 : 1, usage, cached, cost});
        event::Assistant &reply = openReply();
        reply.model = m_model;
        reply.usage = usage;
        reply.cacheReadTokens = cached;
        reply.cacheWriteTokens = written;
        reply.cost = cost;
        m_contextTokens = usage.input + usage.output;
        closeReply();
    }

    void readActivity(const QString &thread, const Json &item, bool starts)
    {
        static const QStringList forbidden{"commandExecution", "fileChange", "mcpToolCall", "imageView",
                                           "webSearch"};
        const QString type = item["type"].toString();
        if (forbidden.contains(type)) {
            lose(usedOwnTool(type));
        } else if (type == "subAgentActivity" && item["kind"] == "started" && starts) {
            m_lanes[item["agentThreadId"].toString()] = item["id"].toString();
            m_working.insert(item["agentThreadId"].toString());
        } else if (type == "contextCompaction" && thread == m_thread) {
            if (m_compaction)
                report(*std::exchange(m_compaction, {}));
            if (starts)
                m_compaction = {.tokensBefore = m_contextTokens, .cost = 0};
            onActivity({starts ? Activity::Kind::Compacting : Activity::Kind::Model});
        }
    }

    void readTurnEnd(const QString &thread, const Json &turn)
    {
        const QString said = turn["error"]["message"].toString();
        const QByteArray kind = turn["error"]["codexErrorInfo"].text();
        if (thread != m_thread) {
            m_working.remove(thread);
            report(
                report::SubagentEnd{m_lanes.value(thread), said.isEmpty() ? m_answers.take(thread) : said});
        } else if (turn["status"] != "completed") {
            return lose(kind.contains("unauthorized") || kind.contains(":401") ? signedOut(said)
                        : kind.contains("usageLimit")                          ? outOfQuota(said)
                                                      : Error{m_agent.title + " failed: " + said});
        } else {
            closeReply();
            m_isInTurn = false;
        }
        m_isBusy = m_isInTurn || !m_working.isEmpty();
        if (!m_isBusy)
            report(report::Idle());
    }

    void readQuota(const Json &limits)
    {
        const Json limit = std::ranges::max({limits["primary"], limits["secondary"]}, {},
                                            [](const Json &one) { return one["usedPercent"].toDouble(-1); });
        const qint64 hours = limit["windowDurationMins"].toInteger() / 60;
        const QString window = hours > 24 ? QString("%1-day").arg(hours / 24) : QString("%1-hour").arg(hours);
        const QString quota =
            quotaText(limit["usedPercent"].toDouble(), window, limit["resetsAt"].toInteger());
        if (limit.isObject() && std::exchange(m_quota, quota) != quota)
            report(event::Spending{.quota = quota});
    }

    JsonRpcPeer m_peer{{std::bind_front(&CodexLink::transmit, this), std::bind_front(&CodexLink::serve, this),
                        std::bind_front(&CodexLink::read, this)}};
    QHash<QString, Deferred<Result<Json>>> m_requests; // by the id of their call
    QString m_thread;
    QString m_turn;
    QString m_model;
    QString m_quota;
    QList<Turn> m_firstMessages;
    QHash<QString, QString> m_lanes; // these three go by a subagent's thread
    QHash<QString, QString> m_answers;
    QSet<QString> m_working;
    std::optional<event::Compaction> m_compaction; // while it is made
    qint64 m_contextTokens = 0;
    bool m_usesOwnServer = true;
    bool m_isOnPlan = false;
    bool m_isInTurn = false;
};

} // namespace

std::unique_ptr<AgentLink> makeCodexLink(const OutsideAgent &agent, const AgentLink::Setup &setup)
{
    return std::make_unique<CodexLink>(agent, setup);
}

} // namespace paddock
