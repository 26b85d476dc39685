#include "core/exchange/Formats.h"

#include <QRegularExpression>

namespace paddock {

namespace {

// Codex sends its description of the environment and AGENTS.md in the user's role.
bool isTypedIntoCodex(const QJsonValue &message)
{
    if (message["role"] != "user")
        return false;
    const QJsonArray kinds =
        message["internal_chat_message_metadata_passthrough"]["content_item_kinds"].toArray();
    for (const QJsonValue kind : kinds) {
        if (kind.toString().startsWith("user.") || kind == "unknown")
            return true;
    }
    static const QRegularExpression injected(
        R"(\A\s*(<(environment_context|user_instructions|turn_aborted)>|# AGENTS\.md instructions))");
    return kinds.isEmpty() && !ConversationBuilder::textOf(message["content"]).contains(injected);
}

// Its exit code and its lines come as JSON, or after a few lines of facts.
std::pair<QJsonValue, int> plainOutput(const QJsonValue &output)
{
    const QString text = output.toString();
    const QJsonValue wrapped =
        text.startsWith('{') ? parseJson(text.toUtf8()).value_or(QJsonValue()) : output;
    if (wrapped["output"].isString())
        return {wrapped["output"], wrapped["metadata"]["exit_code"].toInt(wrapped["exit_code"].toInt())};
    static const QRegularExpression facts(
        R"(\A(?:[\w ]+: .*\n)*?(?:Exit code:|Process exited with code) (-?\d+)\n(?:[\w ]+: .*\n)*?Output:\n?)");
    const QRegularExpressionMatch match = facts.match(text);
    if (match.hasMatch())
        return {text.mid(match.capturedEnd()), match.captured(1).toInt()};
    return {output, 0};
}

class CodexReader {
public:
    explicit CodexReader(const EventSink &sink) : builder("Codex", sink) {}

    void read(const Record &record)
    {
        static const QStringList bookkeeping{"session_meta", "world_state", "token_usage_record"};
        const QString type = record.json["type"].toString();
        const QJsonValue payload = record.json["payload"];
        builder.setTime(record.json["timestamp"]);
        if (type == "response_item")
            readItem(payload, record.line);
        else if (type == "event_msg")
            readEvent(payload);
        else if (type == "turn_context")
            m_model = payload["model"].toString();
        else if (type == "compacted")
            builder.addSummary(payload["message"].toString());
        else if (!bookkeeping.contains(type))
            builder.skip(QString("unknown records of type \"%1\"").arg(type), record.line);
    }

    ConversationBuilder builder;

private:
    // The items of one response follow each other.
    event::Assistant &response()
    {
        event::Assistant &response =
            builder.endsWithResponse() ? *builder.lastResponse() : builder.response();
        response.model = m_model;
        return response;
    }

    // An editor puts its open tabs before the request.
    void readUserMessage(const QJsonValue &item)
    {
        static const QRegularExpression request(R"((?s)\A\s*(#.*?)\n#+ My request(?: for Codex)?:\s*)");
        QJsonArray content = item["content"].toArray();
        for (QJsonValueRef block : content) {
            const QString text = block.toObject().value("text").toString();
            if (const QRegularExpressionMatch match = request.match(text); match.hasMatch()) {
                builder.addNotice(match.captured(1));
                block = QJsonObject{{"text", text.mid(match.capturedEnd())}};
            }
        }
        builder.addUserContent(content.isEmpty() ? item["content"] : content, isTypedIntoCodex(item));
    }

    void readItem(const QJsonValue &item, int line)
    {
        const QString type = item["type"].toString();
        const QString id = item["call_id"].toString();
        if (type == "message" && item["role"] != "assistant") {
            readUserMessage(item);
        } else if (type == "compaction" || type == "compaction_summary") {
            builder.addSummary({});
        } else if (type == "message" || type == "reasoning") {
            builder.addResponseContent(response(), item["summary"]);
            builder.addResponseContent(response(), item["content"]);
        } else if (type == "function_call") {
            builder.addCall(response(), id, item["name"].toString(), item["arguments"]);
        } else if (type == "custom_tool_call") {
            builder.addCall(response(), id, item["name"].toString(), QJsonObject{{"input", item["input"]}});
        } else if (type == "local_shell_call") {
            builder.addCall(response(), id, "shell", item["action"]);
        } else if (type.endsWith("call_output")) {
            const auto [output, exitCode] = plainOutput(item["output"]);
            builder.addResult(id, output, exitCode == 0);
        } else if (type == "web_search_call") {
            builder.addNotice("Searched the web: " + jsonText(item["action"]));
        } else if (type != "additional_tools") {
            builder.skip(QString("unknown items of type \"%1\"").arg(type), line);
        }
    }

    // The other events repeat the items.
    void readEvent(const QJsonValue &event)
    {
        const QJsonValue usage = event["info"]["last_token_usage"];
        event::Assistant *const last = builder.lastResponse();
        if (event["type"] == "token_count" && usage.isObject() && last && !last->usage) {
            last->usage = Usage{usage["input_tokens"].toInt(), usage["output_tokens"].toInt()};
            last->cacheReadTokens = usage["cached_input_tokens"].toInt();
        } else if (event["type"] == "error") {
            builder.addNotice(event["message"].toString());
        }
    }

    QString m_model;
};

} // namespace

bool isCodexRecord(const QJsonObject &record)
{
    return record["payload"].isObject() &&
           (record["type"] == "response_item" || record["type"] == "session_meta");
}

ImportedConversation readCodex(RecordFile &records, const EventSink &sink)
{
    CodexReader reader(sink);
    records.forEach(std::bind_front(&CodexReader::read, &reader));
    return reader.builder.finish();
}

} // namespace paddock
