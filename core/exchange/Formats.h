#pragma once

#include "core/exchange/Import.h"

#include <QMap>
#include <map>

namespace paddock {

struct Record {
    int line = 0;
    QJsonObject json;
};

// Gathers another agent's messages as Paddock's events.
class ConversationBuilder {
public:
    explicit ConversationBuilder(const QString &format) { m_conversation.format = format; }

    void setTitle(const QString &title) { m_conversation.title = title; }
    // Of the events that follow: ISO 8601, or seconds since 1970.
    void setTime(const QJsonValue &time);

    // Content is text, or a list of blocks in Anthropic's or OpenAI's form. Results among them are paired.
    void addUserContent(const QJsonValue &content, bool typedByUser = true);
    void add(Event event);
    void addNotice(const QString &text);
    void addSummary(const QString &text);
    // The response with this id, which may have been started by an earlier record. An empty id starts a
    // new one.
    event::Assistant &response(const QString &id = {});
    event::Assistant *lastResponse();
    bool endsWithResponse() const;
    void addResponseContent(event::Assistant &response, const QJsonValue &content);
    void addCall(event::Assistant &response, const QString &id, const QString &name,
                 const QJsonValue &arguments);
    // Ids can repeat, so a result goes to the first open call with its id in the newest step that has one.
    void addResult(const QString &id, const QJsonValue &content, bool ok = true);

    // Counts what is left out, to be reported once for each kind.
    void skip(const QString &what, int line = 0);
    ImportedConversation finish();

    static QString textOf(const QJsonValue &content);

private:
    struct OpenCall {
        ToolCall call;
        const event::Assistant *response;
        qint64 time;
    };

    ImportedConversation m_conversation;
    std::map<qsizetype, event::Assistant> m_responses; // by the place of their events
    QHash<QString, qsizetype> m_placeOfResponse;
    QHash<QString, QList<OpenCall>> m_openCalls;
    QMap<QString, std::pair<int, int>> m_skipped; // count and first line
    qint64 m_time = 0;
};

bool isClaudeCodeRecord(const QJsonObject &record);
bool isCodexRecord(const QJsonObject &record);

ImportedConversation readClaudeCode(const QList<Record> &records);
ImportedConversation readCodex(const QList<Record> &records);
ImportedConversation readMessages(const QString &format, const QList<Record> &messages);
Result<ImportedConversation> readPaddockExport(const QJsonObject &document);

} // namespace paddock
