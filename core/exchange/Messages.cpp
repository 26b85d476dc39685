#include "core/exchange/Formats.h"

namespace paddock {

namespace {

void addAssistantMessage(ConversationBuilder &builder, const QJsonObject &message)
{
    event::Assistant &response = builder.response();
    response.reasoning = message["reasoning_content"].toString(message["reasoning"].toString());
    builder.addResponseContent(response, message["content"]);
    builder.addResponseContent(response, message["refusal"]);
    for (const QJsonValue call : message["tool_calls"].toArray()) {
        const QJsonValue function = call["function"].isObject() ? call["function"] : call;
        builder.addCall(response, call["id"].toString(), function["name"].toString(), function["arguments"]);
    }
    if (const QJsonValue function = message["function_call"]; function.isObject())
        builder.addCall(response, {}, function["name"].toString(), function["arguments"]);
}

} // namespace

ImportedConversation readMessages(const QString &format, RecordFile &messages, const EventSink &sink)
{
    ConversationBuilder builder(format, sink);
    messages.forEach([&](const Record &record) {
        const auto &[line, message] = record;
        const QString role = message["role"].toString().toLower();
        const QJsonValue content = message["content"];
        builder.setTime(message["timestamp"]);
        if (role == "assistant") {
            addAssistantMessage(builder, message);
        } else if (role == "user" || role == "system" || role == "developer") {
            builder.addUserContent(content, role == "user");
        } else if (role == "tool" || role == "function") {
            const QJsonArray ids = message["tool_call_ids"].toArray();
            for (const QJsonValue id : ids.isEmpty() ? QJsonArray{message["tool_call_id"].toString()} : ids)
                builder.addResult(id.toString(), content);
        } else {
            builder.skip(role.isEmpty() ? "unknown records without a role"
                                        : QString("unknown messages of role \"%1\"").arg(role),
                         line);
        }
    });
    return builder.finish();
}

} // namespace paddock
