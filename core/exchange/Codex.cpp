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

class CodexReader {
public:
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

    ConversationBuilder builder{"Codex"};

private:
    // The items of one response follow each other.
    event::Assistant &response()
    {
        event::Assistant &response =
            builder.endsWithResponse() ? *builder.lastResponse() : builder.response();
        response.model = m_model;
        return response;
    }

    void readItem(const QJsonValue &item, int line)
    {
        const QString type = item["type"].toString();
        const QString id = item["call_id"].toString();
        if (type == "message" && item["role"] != "assistant") {
            builder.addUserContent(item["content"], isTypedIntoCodex(item));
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
            builder.addResult(id, item["output"]);
        } else if (type == "web_search_call") {
            builder.addNotice("Searched the web: " + jsonText(item["action"]));
        } else {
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

ImportedConversation readCodex(const QList<Record> &records)
{
    CodexReader reader;
    for (const Record &record : records)
        reader.read(record);
    return reader.builder.finish();
}

} // namespace paddock
