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

// The records from the newest message back to the first.
QSet<QString> finalBranch(const QList<Record> &records, bool sidechain)
{
    QHash<QString, QString> parents;
    QString last;
    for (const auto &[line, json] : records) {
        parents.insert(json["uuid"].toString(),
                       json["parentUuid"].toString(json["logicalParentUuid"].toString()));
        if (isClaudeMessage(json) && json["isSidechain"].toBool() == sidechain)
            last = json["uuid"].toString();
    }
    QSet<QString> branch;
    for (QString id = last; !id.isEmpty() && !branch.contains(id); id = parents.value(id))
        branch.insert(id);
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

ImportedConversation readClaudeCode(const QList<Record> &records)
{
    static const QStringList bookkeeping =
        QString("file-history-snapshot file-history-delta queue-operation progress last-prompt "
                "permission-mode mode "
                "agent-name agent-color agent-setting tag pr-link worktree-state attribution-snapshot "
                "content-replacement cost-state atis-latch")
            .split(' ');
    // A subagent's own file holds nothing but its side chain.
    const bool sidechain = std::ranges::none_of(records, [](const Record &record) {
        return isClaudeMessage(record.json) && !record.json["isSidechain"].toBool();
    });
    const QSet<QString> branch = finalBranch(records, sidechain);
    QSet<QString> abandoned;
    QSet<QString> seen;

    ConversationBuilder builder("Claude Code");
    for (const auto &[line, json] : records) {
        const QString type = json["type"].toString();
        const QString id = json["uuid"].toString();
        const QString parent = json["parentUuid"].toString();
        if (bookkeeping.contains(type) || type.startsWith("api-request") ||
            (!id.isEmpty() && seen.contains(id)))
            continue;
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
    }
    return builder.finish();
}

} // namespace paddock
