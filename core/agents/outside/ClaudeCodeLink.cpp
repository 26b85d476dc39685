#include "core/agents/outside/AgentLink.h"

#include "base/System.h"
#include "core/agents/outside/UsersSubagents.h"

#include <QRegularExpression>
#include <QUuid>
#include <QVersionNumber>

namespace paddock {

namespace {

// The first that can be told to leave the @paths in a message alone. Others would read them on this machine.
constexpr auto oldestVersion = "2.1.248";
constexpr auto toolPrefix = "mcp__paddock__";
constexpr auto longestTimer = "2000000000"; // ms

QString newUuid()
{
    return QUuid::createUuid().toString(QUuid::WithoutBraces);
}

QString textOf(const Json &content)
{
    QStringList parts;
    for (const Json &block : content.items())
        parts.append(block["text"].toString());
    return content.toString(parts.join('\n'));
}

// Claude Code places its own.
Json withoutCacheMark(Json message)
{
    QList<Json> blocks = message["content"].items();
    for (Json &block : blocks)
        block.set("cache_control", {});
    return message.set("content", blocks);
}

// It scales down only the images that it is given live, and a request with many must have no large one.
void dropEarlierImages(QList<Turn> &turns)
{
    for (qsizetype index = 0; index < turns.size() - 1; ++index) {
        for (event::ToolResult &result : turns[index].results) {
            if (!std::exchange(result.images, {}).isEmpty())
                result.output += "\n[The image is no longer shown. Get it again if you need it.]";
        }
    }
}

bool looksLikeCommand(const Turn &turn)
{
    return turn.isPrompt && turn.text.startsWith('/') && turn.images.isEmpty();
}

// Its other commands change what Paddock sets, or work on its own files and windows.
bool isOffered(const Json &command)
{
    static const QStringList own{"compact", "context", "usage",    "init", "code-review",
                                 "review",  "verify",  "simplify", "run"};
    return !command["builtin"].toBool() || own.contains(command["name"].toString());
}

class ClaudeCodeLink : public AgentLink {
public:
    using AgentLink::AgentLink;

    Task<Result<AgentOffer>> start(QList<Turn> turns, Cancel cancel) override
    {
        if (!turns.isEmpty() && looksLikeCommand(turns.last()))
            m_firstMessages.append(turns.takeLast());
        dropEarlierImages(turns);
        QList<Json> messages = messagesOf(turns);
        // It goes on only from a message on its input.
        if (m_firstMessages.isEmpty() && !messages.isEmpty() && messages.last()["role"] == "user")
            m_firstContent = messages.takeLast()["content"];
        if (const Result<> started = m_program.start(m_setup.blindfold, launchWith(messages)); !started)
            co_return fail(started.error());

        const Result<Json> greeted = co_await ask(greeting(), startSeconds, cancel);
        co_return greeted.and_then([this](const Json &answer) { return offerIn(answer); });
    }

    Task<Result<>> begin(QList<Turn> messages, Cancel) override
    {
        messages = std::exchange(m_firstMessages, {}) + messages;
        m_isBusy = true;
        const QString name =
            messages.isEmpty() ? QString() : messages.last().text.simplified().section(' ', 0, 0);
        if (messages.size() == 1 && looksLikeCommand(messages[0]) && m_commands.contains(name.mid(1))) {
            static const QRegularExpression mention("(?<![A-Za-z0-9])@");
            say(messages[0].text.replace(mention, "\\@"), true);
        } else {
            say(std::exchange(m_firstContent, {}).items() + messagesOf(messages).value(0)["content"].items());
        }
        co_return success();
    }

    Task<Result<>> compact(Cancel) override
    {
        m_isBusy = true;
        say("/compact", true);
        co_return success();
    }

    Task<Result<>> steer(QList<Turn> messages, Cancel) override
    {
        say(messagesOf(messages).value(0)["content"]);
        co_return success();
    }

    void answer(const QString &id, const event::ToolResult &result) override
    {
        QList<Json> content{Json{{"type", "text"}, {"text", result.output}}};
        for (const Image &image : result.images)
            content.append(
                Json{{"type", "image"}, {"mimeType", image.mediaType}, {"data", toJsonValue(image.bytes)}});
        answerAsServer(m_requests.take(id), {{"content", content}, {"isError", !result.ok}});
    }

    Task<std::optional<event::Spending>> bill() override
    {
        const Result<Json> usage = co_await ask({{"subtype", "get_usage"}}, 1, {});
        const Json session = usage.value_or(Json())["session"];
        co_return spendingUpTo(session["total_cost_usd"], session["model_usage"]);
    }

private:
    QStringList ownTools() const
    {
        return m_setup.hasSubagents ? QStringList{"TodoWrite", "Agent", "Task"} : QStringList{"TodoWrite"};
    }

    QList<Json> messagesOf(QList<Turn> turns) const
    {
        for (Turn &turn : turns) {
            for (qsizetype index = 0; turn.response && index < turn.response->toolCalls.size(); ++index) {
                QString &name = turn.response->toolCalls[index].name;
                if (std::ranges::count(m_setup.tools, name, &OfferedTool::name) > 0)
                    name.prepend(toolPrefix);
            }
        }
        QList<Json> messages = itemsOf(turns, Protocol::AnthropicMessages);
        if (!messages.isEmpty())
            messages.last() = withoutCacheMark(messages.last());
        return messages;
    }

    AgentProcess::Launch launchWith(const QList<Json> &history) const
    {
        const Json servers{{"mcpServers", Json{{"paddock", Json{{"type", "sdk"}, {"name", "paddock"}}}}}};
        // The user's settings say how it signs in. Their hooks would get the model's input on this machine.
        const Json settings{{"disableAllHooks", true},
                            {"disableSkillShellExecution", true},
                            {"includeGitInstructions", false},
                            {"autoMemoryEnabled", false},
                            {"showThinkingSummaries", true}};
        AgentProcess::Launch launch{
            {"--print", "--verbose", "--input-format=stream-json", "--output-format=stream-json",
             "--include-partial-messages", "--no-session-persistence", "--permission-prompt-tool=stdio",
             "--permission-mode=default", "--setting-sources=user", "--settings=" + settings.text(),
             "--tools=" + ownTools().mid(0, 2).join(','), "--strict-mcp-config",
             "--mcp-config=" + servers.text(), "--allowedTools=mcp__paddock", "--disallowedTools=Glob"},
            {{"CLAUDE_CODE_DISABLE_BACKGROUND_TASKS", "1"},
             {"CLAUDE_CODE_DISABLE_CLAUDE_MDS", "1"},
             {"CLAUDE_CODE_ENABLE_APPEND_SUBAGENT_PROMPT", "1"},
             {"CLAUDE_CODE_ENABLE_TASKS", "0"},
             {"CLAUDE_CODE_ENABLE_TODO_TOOLS", "1"},
             {"CLAUDE_CODE_MCP_TOOL_IDLE_TIMEOUT", longestTimer},
             {"MCP_TOOL_TIMEOUT", longestTimer},
             {"MAX_MCP_OUTPUT_TOKENS", "1000000"}}};
        const ModelChoice &model = m_setup.endpoint.model;
        if (model.name != OutsideAgent::defaultModel)
            launch.arguments << "--model=" + model.name;
        if (!model.effort.isEmpty())
            launch.arguments << "--effort=" + model.effort;
        if (model.maxOutputTokens)
            launch.variables["CLAUDE_CODE_MAX_OUTPUT_TOKENS"] = QString::number(*model.maxOutputTokens);
        if (!model.baseUrl.isEmpty())
            launch.variables["ANTHROPIC_BASE_URL"] =
                m_setup.endpoint.url().toString().remove(QRegularExpression("/v1$"));
        if (!key().isEmpty())
            launch.variables[m_agent.keyVariable] = key();
        addHistory(launch, history);
        return launch;
    }

    void addHistory(AgentProcess::Launch &launch, const QList<Json> &history) const
    {
        const QString session = newUuid();
        const QString time = QDateTime::currentDateTimeUtc().toString(Qt::ISODateWithMs);
        QJsonValue parent;
        for (Json message : history) {
            const QString uuid = newUuid();
            if (message["role"] == "assistant")
                message.set("id", "msg_" + uuid);
            launch.file += Json{{"type", message["role"]}, {"uuid", uuid},      {"parentUuid", parent},
                                {"sessionId", session},    {"timestamp", time}, {"message", message}}
                               .text() +
                           '\n';
            parent = uuid;
        }
        if (history.isEmpty())
            return;
        launch.fileName = m_setup.blindfold.folder + "/.paddock-conversation.jsonl";
        launch.arguments << "--resume=" + launch.fileName << "--resume-session-at=" + parent.toString();
    }

    Json greeting() const
    {
        Json aliases = Json::object();
        QStringList names;
        for (const OfferedTool &tool : m_setup.tools) {
            aliases.set(tool.name, toolPrefix + tool.name);
            names.append(tool.name);
        }
        const Json ownToolHook{{"matcher", QString("^(?!%1|(%2)$)").arg(toolPrefix, names.join('|'))},
                               {"hookCallbackIds", QList<Json>{"own"}},
                               {"timeout", 2'000'000}};
        return {{"subtype", "initialize"},
                {"appendSystemPrompt", m_setup.instructions},
                {"appendSubagentSystemPrompt", m_setup.instructions},
                {"toolAliases", aliases},
                {"agents", usersSubagents(m_agent, names, toolPrefix)},
                {"forwardSubagentText", true},
                {"hooks", Json{{"PreToolUse", QList<Json>{ownToolHook}}}}};
    }

    Result<AgentOffer> offerIn(const Json &answer)
    {
        const Json account = answer["account"];
        AgentOffer offer{answer["claude_code_version"].toString(),
                         account["tokenSource"] != "none" || account.contains("apiKeySource") ||
                             account["apiProvider"] != "firstParty"};
        if (QVersionNumber::fromString(offer.version) < QVersionNumber::fromString(QString(oldestVersion)))
            return fail(unusable(QString("Paddock needs %1 or later.").arg(oldestVersion)));
        for (const Json &model : answer["models"].items())
            offer.models.append({model["value"].toString(), model["displayName"].toString(),
                                 fromJson<QStringList>(model["supportedEffortLevels"].toQt())});
        for (const Json &command : answer["commands"].items()) {
            if (!isOffered(command))
                continue;
            offer.commands.append({command["name"].toString(), command["description"].toString()});
            m_commands.append(offer.commands.last().name);
        }
        return offer;
    }

    Task<Result<Json>> ask(Json request, int seconds, Cancel cancel)
    {
        if (m_loss)
            co_return fail(*m_loss);
        const QString id = newUuid();
        const Deferred<Result<Json>> answer = m_asked[id];
        QTimer deadline;
        deadline.callOnTimeout([&] {
            answer.resolve(fail(QString("%1 did not answer within %2 s.").arg(m_agent.title).arg(seconds)));
        });
        deadline.start(std::chrono::seconds(seconds));
        const std::stop_callback onCancel(cancel, [answer] { answer.resolve(cancelled()); });
        send({{"type", "control_request"}, {"request_id", id}, {"request", request}});
        const Result<Json> result = co_await answer;
        m_asked.remove(id);
        co_return result;
    }

    void lose(const Error &error) override
    {
        AgentLink::lose(error);
        for (const auto &answer : std::as_const(m_asked))
            answer.resolve(fail(error));
    }

    void say(const Json &content, bool isCommand = false)
    {
        m_unread.append(newUuid());
        send({{"type", "user"},
              {"uuid", m_unread.last()},
              {"client_composed", !isCommand},
              {"message", Json{{"role", "user"}, {"content", content}}}});
    }

    bool receive(const Json &message, const QByteArray &) override
    {
        const QString type = message["type"].toString();
        if (type == "stream_event")
            return readStream(message["event"]);
        if (type == "control_response") {
            const Json response = message["response"];
            m_asked.value(response["request_id"].toString())
                .resolve(response["subtype"] == "success" ? Result<Json>(response["response"])
                                                          : fail(response["error"].toString()));
            return false;
        }
        if (type == "assistant") {
            readAssistant(message);
            return true;
        }
        if (!m_isStreaming)
            closeReply();
        if (type == "control_request")
            serve(message);
        else if (type == "user")
            readUser(message);
        else if (type == "system")
            readSystem(message);
        else if (type == "result")
            readResult(message);
        else if (type == "rate_limit_event")
            readQuota(message["rate_limit_info"]);
        else if (type == "command_lifecycle" && message["state"] != "queued")
            m_unread.removeOne(message["command_uuid"].toString());
        return true;
    }

    bool readStream(const Json &event)
    {
        const Json type = event["type"];
        if (type == "content_block_start") {
            m_tool = event["content_block"]["name"].toString().remove(toolPrefix);
            m_input.clear();
        } else if (const QString more = event["delta"]["partial_json"].toString(); !more.isEmpty()) {
            m_input += more;
            if (const auto activity = Activity::ofCall(m_tool, m_input, m_input.size() - more.size()))
                onActivity(*activity);
        } else if (type == "content_block_delta" && m_isStreaming) {
            stream(event["delta"]["text"].toString(), event["delta"]["thinking"].toString());
        } else if (type == "message_start") {
            startMessage(event["message"]);
            m_isStreaming = true;
            onActivity({Activity::Kind::Model});
        } else if (type == "message_delta" && m_reply) {
            readUsage(event["usage"]);
            const Json reason = event["delta"]["stop_reason"];
            m_reply->finish = reason == "max_tokens" ? Finish::Length
                              : reason == "refusal"  ? Finish::Refusal
                                                     : Finish::Stop;
        } else if (type == "message_stop") {
            m_isStreaming = false;
            closeReply();
        }
        return type != "content_block_delta";
    }

    void startMessage(const Json &message)
    {
        std::exchange(m_isStreaming, false) ? dropReply() : closeReply();
        m_messageId = message["id"].toString();
        m_counts = Json::object();
        openReply().model = message["model"].toString();
        m_reply->cost = 0; // it comes with the bill
        readUsage(message["usage"]);
    }

    // A later report holds only the counts that changed.
    void readUsage(const Json &usage)
    {
        for (const auto &[name, count] : usage.members())
            m_counts.set(name, count.isNumber() ? count : m_counts[name]);
        const Usage before = m_reply->usage.value_or(Usage());
        m_billed.cacheReadTokens -= m_reply->cacheReadTokens;
        m_reply->cacheReadTokens = m_counts["cache_read_input_tokens"].toInteger();
        m_reply->cacheWriteTokens = m_counts["cache_creation_input_tokens"].toInteger();
        m_reply->usage = {m_counts["input_tokens"].toInteger() + m_reply->cacheReadTokens +
                              m_reply->cacheWriteTokens,
                          m_counts["output_tokens"].toInteger()};
        m_billed.cacheReadTokens += m_reply->cacheReadTokens;
        m_billed.usage.input += m_reply->usage->input - before.input;
        m_billed.usage.output += m_reply->usage->output - before.output;
    }

    ToolCall callOf(const Json &id, QString name, Json input) const
    {
        ToolCall call{.id = id.toString(), .order = QString(input.outline().text())};
        if (name == "TodoWrite") {
            call.does = CallShape{CallKind::Plan, "todos", "content"};
        } else if (ownTools().contains(name)) {
            call.does = CallShape{CallKind::Agent, "prompt"};
            input.set("label", input["description"]);
        }
        call.name = name.startsWith(toolPrefix) ? name.mid(qstrlen(toolPrefix)) : name;
        call.input = input.toQt().toObject();
        return call;
    }

    // Each block of a reply comes in a message of its own.
    void readAssistant(const Json &frame)
    {
        const Json message = frame["message"];
        const QString lane = frame["parent_tool_use_id"].toString();
        if (lane.isEmpty() && frame["error"].isString()) {
            m_errorKind = frame["error"].toString();
            return;
        }
        if (lane.isEmpty() && message["id"] != m_messageId)
            startMessage(message);
        event::Assistant ofSubagent;
        event::Assistant &reply = lane.isEmpty() ? openReply() : ofSubagent;
        for (const Json &block : message["content"].items()) {
            if (block["type"] == "tool_use")
                reply.toolCalls.append(callOf(block["id"], block["name"].toString(), block["input"]));
            reply.text += block["text"].toString();
            reply.reasoning += block["thinking"].toString();
        }
        if (lane.isEmpty())
            return;
        if (std::exchange(m_lastMessageOf[lane], message["id"].toString()) != message["id"].toString())
            report(event::Spending{.steps = 1});
        report(report::Reply{lane, ofSubagent});
    }

    void readUser(const Json &frame)
    {
        const Json content = frame["message"]["content"];
        if (auto compaction = std::exchange(m_compaction, {})) {
            compaction->summary = textOf(content);
            report(*compaction);
        }
        for (const Json &block : content.items()) {
            if (block["type"] == "tool_result")
                report(report::Result{block["tool_use_id"].toString(), textOf(block["content"]),
                                      !block["is_error"].toBool()});
        }
    }

    void readSystem(const Json &message)
    {
        const Json subtype = message["subtype"];
        if (subtype == "init") {
            for (const Json &tool : message["tools"].items()) {
                if (!tool.toString().startsWith(toolPrefix) && !ownTools().contains(tool.toString()))
                    return lose(usedOwnTool(tool.toString()));
            }
        } else if (subtype == "compact_boundary") {
            const Json facts = message["compact_metadata"];
            m_compaction = {.keptMessages = facts.contains("preserved_segment") ? 1 : 0,
                            .tokensBefore = facts["pre_tokens"].toInteger(),
                            .tokensAfter = facts["post_tokens"].toInteger(),
                            .cost = 0};
        } else if (subtype == "status" && message["status"] == "compacting") {
            onActivity({Activity::Kind::Compacting});
        } else if (subtype == "api_retry") {
            // The first may be a token that it then renews.
            if (message["error"] == "authentication_failed" && message["attempt"].toInteger() > 1)
                return lose(signedOut());
            onActivity({.kind = Activity::Kind::Retry,
                        .text = m_agent.title +
                                " met an error: " + message["error"].toString().replace('_', ' ') + '.',
                        .until = now() + qint64(message["retry_delay_ms"].toDouble())});
        }
    }

    void readResult(const Json &result)
    {
        if (std::exchange(m_isStreaming, false))
            dropReply();
        if (const auto spending = spendingUpTo(result["total_cost_usd"], result["modelUsage"]))
            report(*spending);
        const QString kind = std::exchange(m_errorKind, {});
        const QString said =
            result["result"].toString(fromJson<QStringList>(result["errors"].toQt()).join(' '));
        if (result["is_error"].toBool())
            return lose(kind == "authentication_failed" ? signedOut(said)
                        : kind == "billing_error" || kind == "rate_limit"
                            ? outOfQuota(said)
                            : Error{m_agent.title + " failed: " + said});
        // A message that came too late for this turn starts the next.
        m_isBusy = !m_unread.isEmpty();
        if (!m_isBusy)
            report(report::Idle());
    }

    void readQuota(const Json &limit)
    {
        const QString window = limit["rateLimitType"].toString().replace('_', '-');
        if (limit["utilization"].isNumber() || limit["status"] == "rejected")
            report(event::Spending{.quota = quotaText(100 * limit["utilization"].toDouble(1), window,
                                                      limit["resetsAt"].toInteger())});
    }

    // Its sums also hold what subagents and summaries used.
    std::optional<event::Spending> spendingUpTo(const Json &cost, const Json &models)
    {
        event::Spending all{.cost = cost.toDouble()};
        for (const auto &[model, used] : models.members()) {
            all.cacheReadTokens += used["cacheReadInputTokens"].toInteger();
            all.usage.output += used["outputTokens"].toInteger();
            all.usage.input += used["inputTokens"].toInteger() + used["cacheCreationInputTokens"].toInteger();
        }
        all.usage.input += all.cacheReadTokens;
        if (all.cost <= m_billed.cost)
            return std::nullopt;
        const event::Spending before = std::exchange(m_billed, all);
        const auto beyond = [](qint64 sum, qint64 part) { return std::max<qint64>(0, sum - part); };
        return event::Spending{.usage = {beyond(all.usage.input, before.usage.input),
                                         beyond(all.usage.output, before.usage.output)},
                               .cacheReadTokens = beyond(all.cacheReadTokens, before.cacheReadTokens),
                               .cost = *all.cost - *before.cost};
    }

    void respond(const Json &request, const Json &response)
    {
        send({{"type", "control_response"},
              {"response",
               Json{{"subtype", "success"}, {"request_id", request["request_id"]}, {"response", response}}}});
    }

    void answerAsServer(const Json &request, const Json &result)
    {
        const Json id = request["request"]["message"]["id"];
        respond(request,
                {{"mcp_response",
                  Json{{"jsonrpc", "2.0"}, {"id", id.isAbsent() ? Json(0) : id}, {"result", result}}}});
    }

    // Empty when it may run.
    QString refusalOf(const QString &tool, const Json &input) const
    {
        if (tool.startsWith(toolPrefix) || std::ranges::count(m_setup.tools, tool, &OfferedTool::name) > 0)
            return {};
        if (!ownTools().contains(tool))
            return "This tool would work outside Paddock's sandbox.";
        return input.contains("isolation") ? "A subagent works in this sandbox. Leave `isolation` out." : "";
    }

    void serve(const Json &message)
    {
        const Json request = message["request"];
        if (request["subtype"] == "mcp_message")
            return serveAsServer(message, request["message"]);
        if (request["subtype"] == "can_use_tool") {
            const QString refusal = refusalOf(request["tool_name"].toString(), request["input"]);
            return respond(message, refusal.isEmpty()
                                        ? Json{{"behavior", "allow"}, {"updatedInput", request["input"]}}
                                        : Json{{"behavior", "deny"}, {"message", refusal}});
        }
        if (request["subtype"] != "hook_callback")
            return send({{"type", "control_response"},
                         {"response", Json{{"subtype", "error"},
                                           {"request_id", message["request_id"]},
                                           {"error", "Paddock does not serve this."}}}});
        const QString refusal =
            refusalOf(request["input"]["tool_name"].toString(), request["input"]["tool_input"]);
        const Json denial{{"hookEventName", "PreToolUse"},
                          {"permissionDecision", "deny"},
                          {"permissionDecisionReason", refusal}};
        respond(message, refusal.isEmpty() ? Json::object() : Json{{"hookSpecificOutput", denial}});
    }

    // Its MCP messages come on the same pipe.
    void serveAsServer(const Json &message, const Json &rpc)
    {
        const Json params = rpc["params"];
        if (rpc["method"] == "tools/call") {
            const ToolCall call = callOf(params["_meta"]["claudecode/toolUseId"].toString(newUuid()),
                                         toolPrefix + params["name"].toString(), params["arguments"]);
            m_requests[call.id] = message;
            report(report::Request{call});
        } else if (rpc["method"] == "initialize") {
            answerAsServer(message,
                           {{"protocolVersion", params["protocolVersion"]},
                            {"capabilities", Json{{"tools", Json::object()}}},
                            {"serverInfo", Json{{"name", "paddock"}, {"version", PADDOCK_VERSION}}}});
        } else {
            answerAsServer(message, rpc["method"] == "tools/list" ? toolList() : Json::object());
        }
    }

    Json toolList() const
    {
        // Otherwise it moves a long result to a file that no tool can read.
        const Json meta{{"anthropic/maxResultSizeChars", 500'000}, {"anthropic/alwaysLoad", true}};
        QList<Json> tools;
        for (const OfferedTool &tool : m_setup.tools)
            tools.append(Json{{"name", tool.name},
                              {"description", tool.description},
                              {"inputSchema", tool.schema},
                              {"_meta", meta}});
        return {{"tools", tools}};
    }

    QHash<QString, Deferred<Result<Json>>> m_asked;
    QHash<QString, Json> m_requests;         // by the id of their call
    QHash<QString, QString> m_lastMessageOf; // by lane
    QStringList m_commands;
    QStringList m_unread; // messages that it has not taken up yet
    QList<Turn> m_firstMessages;
    Json m_firstContent;
    QString m_messageId;
    QString m_tool; // and the input so far, of the call that is being written
    QString m_input;
    Json m_counts;
    QString m_errorKind;
    std::optional<event::Compaction> m_compaction; // whose summary is the next message
    event::Spending m_billed;
    bool m_isStreaming = false;
};

} // namespace

std::unique_ptr<AgentLink> makeClaudeCodeLink(const OutsideAgent &agent, const AgentLink::Setup &setup)
{
    return std::make_unique<ClaudeCodeLink>(agent, setup);
}

} // namespace paddock
