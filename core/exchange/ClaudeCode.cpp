#include "core/exchange/Formats.h"

#include <QRegularExpression>
#include <QSet>

namespace paddock {

namespace {

bool isClaudeMessage(const QJsonObject &record)
{
    return (record["type"] == "user" || record["type"] == "assistant") && record["message"].isObject();
}

// Claude Code also files its own remarks as the user's.
bool isTypedPrompt(const QJsonObject &record)
{
    static const QRegularExpression remark(
        R"(\A\s*(<(command-name|command-message|local-command-\w+|system-reminder|task-notification)>|\[Request interrupted))");
    const QString text = ConversationBuilder::textOf(record["message"]["content"]);
    return record["type"] == "user" && !record["isMeta"].toBool() && !text.contains(remark);
}

// What was typed during a turn, or came from a background task. The other attachments are reminders to the
// model.
void addAttachment(ConversationBuilder &builder, const QJsonObject &record)
{
    const QJsonValue attachment = record["attachment"];
    if (attachment["type"] != "queued_command")
        return;
    const QJsonObject asMessage{{"type", "user"},
                                {"isMeta", attachment["isMeta"]},
                                {"message", QJsonObject{{"content", attachment["prompt"]}}}};
    builder.setTime(record["timestamp"]);
    builder.addUserContent(attachment["prompt"], attachment["commandMode"].toString("prompt") == "prompt" &&
                                                     isTypedPrompt(asMessage));
}

struct Branch {
    bool isSidechain = false; // a subagent's own file holds nothing else
    QSet<QString> ids;
};

// The records from the newest message back to the first.
Branch finalBranch(RecordFile &records)
{
    QHash<QString, QString> parents;
    std::array<std::optional<QString>, 2> last; // of the main chain, and of a side chain
    records.forEach([&](const Record &record) {
        const QJsonObject &json = record.json;
        parents.insert(json["uuid"].toString(),
                       json["parentUuid"].toString(json["logicalParentUuid"].toString()));
        if (isClaudeMessage(json))
            last.at(json["isSidechain"].toBool() ? 1 : 0) = json["uuid"].toString();
    });
    Branch branch{!last[0]};
    for (QString id = last[0].value_or(last[1].value_or(QString()));
         !id.isEmpty() && !branch.ids.contains(id); id = parents.value(id))
        branch.ids.insert(id);
    return branch;
}

void addClaudeMessage(ConversationBuilder &builder, const QJsonObject &record)
{
    const QJsonValue message = record["message"];
    builder.setTime(record["timestamp"]);
    if (record["isCompactSummary"].toBool()) {
        builder.addSummary(ConversationBuilder::textOf(message["content"]));
    } else if (record["type"] == "user") {
        builder.addUserContent(message["content"], isTypedPrompt(record));
    } else {
        event::Assistant &response = builder.response(message["id"].toString());
        builder.addResponseContent(response, message["content"]);
        response.model = message["model"].toString();
        // Each line of a response repeats its usage.
        if (const QJsonValue usage = message["usage"]; usage.isObject()) {
            response.cacheReadTokens = usage["cache_read_input_tokens"].toInt();
            response.cacheWriteTokens = usage["cache_creation_input_tokens"].toInt();
            response.usage =
                Usage{usage["input_tokens"].toInt() + response.cacheReadTokens + response.cacheWriteTokens,
                      usage["output_tokens"].toInt()};
        }
    }
}

} // namespace

bool isClaudeCodeRecord(const QJsonObject &record)
{
    return isClaudeMessage(record);
}

ImportedConversation readClaudeCode(RecordFile &records, const EventSink &sink)
{
    static const QStringList bookkeeping =
        QString("file-history-snapshot file-history-delta queue-operation progress last-prompt "
                "permission-mode mode "
                "agent-name agent-color agent-setting tag pr-link worktree-state attribution-snapshot "
                "content-replacement cost-state atis-latch")
            .split(' ');
    const auto [sidechain, branch] = finalBranch(records);
    QSet<QString> abandoned;
    QSet<QString> seen;

    ConversationBuilder builder("Claude Code", sink);
    records.forEach([&](const Record &record) {
        const auto &[line, json] = record;
        const QString type = json["type"].toString();
        const QString id = json["uuid"].toString();
        const QString parent = json["parentUuid"].toString();
        if (bookkeeping.contains(type) || type.startsWith("api-request") ||
            (!id.isEmpty() && seen.contains(id)))
            return;
        seen.insert(id);
        // The results of parallel calls branch off too, but only a prompt starts a rewound branch.
        const bool wasRewound = !id.isEmpty() && !branch.contains(id) && branch.contains(parent) &&
                                json["message"]["content"][0]["type"] != "tool_result" && isTypedPrompt(json);
        if (json["isSidechain"].toBool() != sidechain && isClaudeMessage(json)) {
            builder.skip("messages of subagents", line);
        } else if (!id.isEmpty() && (wasRewound || abandoned.contains(parent))) {
            abandoned.insert(id);
            builder.skip("messages that were rewound", line);
        } else if (isClaudeMessage(json)) {
            addClaudeMessage(builder, json);
        } else if (type == "attachment") {
            addAttachment(builder, json);
        } else if (type == "system") {
            builder.addNotice(json["content"].toString());
        } else if (type == "summary" || type.endsWith("-title")) {
            builder.setTitle(
                json["customTitle"].toString(json["aiTitle"].toString(json["summary"].toString())));
        } else {
            builder.skip(QString("unknown records of type \"%1\"").arg(type), line);
        }
    });
    return builder.finish();
}

} // namespace paddock
