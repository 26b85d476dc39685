#pragma once

#include "base/OrderedJson.h"
#include "core/journal/Events.h"
#include "core/net/SseParser.h"
#include "core/providers/Failure.h"

namespace paddock {

// What a response adds up to. Its calls have their wire names and no keys yet.
struct Reply {
    event::Assistant response;
    qint64 uncountedOutputTokens = 0; // reasoning that is billed but missing from the usage
    std::optional<Failure> failure;
};

// Adds up the body of a response: a stream of events, or one JSON document. It takes any bytes, and the
// result does not depend on how they are split.
class ReplyReader {
public:
    static constexpr qsizetype maxCalls = 1000;

    virtual ~ReplyReader() = default;

    // False once the response has ended.
    bool feed(const QByteArray &bytes);
    // Grows with each event or part of a document, but not with the comments that keep a connection alive.
    qint64 progress() const { return m_form == Form::Document ? m_buffer.size() : m_events; }
    // The text and the reasoning that are new since the last time.
    std::pair<QString, QString> takeNewText();
    // The name and the input so far of the call that is being written.
    virtual std::pair<QString, QString> newestCall() const
    {
        return m_calls.isEmpty() ? std::pair<QString, QString>()
                                 : std::pair(m_calls.last().name, m_calls.last().arguments);
    }
    // `broken` is why the body ended early; it does not matter to a response that was already whole.
    Reply finish(const std::optional<Failure> &broken = {});

protected:
    struct PartialCall {
        QString id;
        QString name;
        QString arguments;
        bool cutOff = false;
    };

    virtual void readEvent(const Json &event) = 0;
    // False when the document is no response of this protocol.
    virtual bool readDocument(const Json &document) = 0;
    // What must go back with this response; absent when nothing must.
    virtual Json native() const = 0;

    void failWith(const Failure &failure);
    static QString argumentsText(const Json &arguments);
    static qint64 tokenCount(const Json &value);

    Reply m_reply;
    QList<PartialCall> m_calls;
    bool m_isWhole = false; // a finish reason or a terminal event came
    bool m_hasEnded = false;

private:
    enum class Form { Unknown, Events, Document };

    void readEvents(const QList<SseEvent> &events);
    void readBuffer();
    QByteArray withPairsJoined(QByteArray data);
    void settleCalls();

    Form m_form = Form::Unknown;
    QByteArray m_buffer; // the whole of a document, or the start of a stream
    SseParser m_parser;
    QString m_highSurrogate;
    qint64 m_events = 0;
    qsizetype m_textTaken = 0;
    qsizetype m_reasoningTaken = 0;
};

} // namespace paddock
