#pragma once

#include "core/exchange/Import.h"
#include "core/exchange/RecordFile.h"

#include <QMap>
#include <deque>

namespace paddock {

// Gets each event, with its exchange as exported where it has one.
using EventSink = std::function<void(const Event &event, const QJsonObject &exchange)>;

// Gathers another agent's messages as Paddock's events.
class ConversationBuilder {
public:
    ConversationBuilder(const QString &format, EventSink sink)
        : m_conversation{format}, m_sink(std::move(sink))
    {
    }

    void setTitle(const QString &title) { m_conversation.title = title; }
    // Of the events that follow: ISO 8601, or seconds since 1970.
    void setTime(const QJsonValue &time);

    // Content is text, or a list of blocks in Anthropic's or OpenAI's form. Results among them are paired.
    void addUserContent(const QJsonValue &content, bool typedByUser = true);
    void add(Event event);
    void addNotice(const QString &text);
    void addSummary(const QString &text);
    // The response with this id, which may have been started by one of the last few records. An empty id
    // starts a new one.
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
        ToolCall call; // without its input
        QString step;  // the key of its response's first call
        qint64 time;
    };

    struct Recent {
        Event event;
        QString id;
        std::optional<event::Assistant> response;
    };

    void passOn();

    ImportedConversation m_conversation;
    EventSink m_sink;
    std::deque<Recent> m_recent; // these may still change
    qsizetype m_count = 0;
    QHash<QString, QList<OpenCall>> m_openCalls;
    QMap<QString, std::pair<int, int>> m_skipped; // count and first line
    qint64 m_time = 0;
};

bool isClaudeCodeRecord(const QJsonObject &record);
bool isCodexRecord(const QJsonObject &record);

ImportedConversation readClaudeCode(RecordFile &records, const EventSink &sink);
ImportedConversation readCodex(RecordFile &records, const EventSink &sink);
ImportedConversation readMessages(const QString &format, RecordFile &messages, const EventSink &sink);
Result<ImportedConversation> readPaddockExport(const QJsonValue &frame, RecordFile &events,
                                               const EventSink &sink);
Result<ImportedConversation> readAtif(RecordFile &document, const EventSink &sink);

} // namespace paddock
