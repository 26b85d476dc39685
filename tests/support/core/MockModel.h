#pragma once

#include "base/Json.h"

#include <QMap>
#include <functional>
#include <memory>

namespace paddock::test {

struct MockCall {
    QString name;         // as on the wire; for Responses also NAMESPACE::NAME
    QByteArray arguments; // JSON text, sent as it is
    QString id;           // made up when empty

    MockCall(QString name, QByteArray arguments, QString id = {});
    MockCall(QString name, const char *arguments, QString id = {});
    MockCall(QString name, const QJsonObject &input, QString id = {});
};

// One answer of the mock. It goes out in the protocol of the request that takes it.
struct MockReply {
    QString text;
    QString reasoning;
    QList<MockCall> calls;
    bool cutOff = false;               // ends at the output limit, inside the last call's arguments
    bool held = false;                 // stays open after its text and reasoning, until MockModel::release()
    bool dropped = false;              // the connection closes after its text and reasoning
    int delayMs = 0;                   // for benchmarks
    std::optional<qint64> inputTokens; // by default, a quarter of the request's bytes
    qint64 outputTokens = 10;
    qint64 cachedTokens = 0; // among the input tokens

    int status = 200;
    QMap<QByteArray, QByteArray> headers;
    std::optional<QByteArray> body; // sent in place of a generated stream

    static MockReply error(int status, const QString &message, const QString &code = {});
    static MockReply raw(const QByteArray &body, const QByteArray &contentType = "text/event-stream");
};

struct MockRequest {
    QByteArray method;
    QString path;
    QMap<QByteArray, QByteArray> headers; // names in lower case
    QByteArray bytes;

    // These read all three protocols alike.
    QString protocol() const; // openai, anthropic or openai-responses
    QJsonObject json() const;
    QJsonArray messages() const;
    QString systemPrompt() const;
    QStringList toolNames() const;
    QString toolDescription(const QString &name) const;
    QStringList userTexts() const;   // prompts, notices and summaries, oldest first
    QStringList toolResults() const; // oldest first
    QString lastToolResult() const;
};

// A model server on loopback, served by the event loop of the thread that makes it. It speaks Chat
// Completions, Anthropic Messages and OpenAI Responses, by path, and answers 400 to what the real API would.
//     mock.call("Bash", R"({"command": "ls"})");
//     mock.say("Done.");
class MockModel {
public:
    using Responder = std::function<MockReply(const MockRequest &)>;

    MockModel();
    ~MockModel();

    QString baseUrl() const; // with /v1
    // The `model` value of a thread's options, or of a configuration file.
    QJsonObject choice(const QString &provider = "openai") const;

    // Each queues one reply. A request that finds the queue empty gets a 400 that says so.
    void say(const QString &text);
    void call(const QString &name, const QJsonObject &input);
    void call(const QString &name, const char *arguments);
    void call(const QString &name, const QByteArray &arguments);
    void reply(const MockReply &reply);
    void replyWith(const Responder &responder);
    // Answers every request that finds the queue empty.
    void otherwise(const Responder &responder);
    qsizetype queuedReplies() const;

    // Held streams that the client has not hung up on.
    qsizetype heldStreams() const;
    void stream(const QString &text); // more text on each of them
    void release();                   // ends them

    void requireKey(const QString &key);      // 401 to any other
    void setContextLimit(qint64 tokens);      // longer requests get the protocol's overflow error
    void setModels(const QStringList &names); // of GET /v1/models; by default "mock"
    void serve(const QString &path,
               const Responder &responder); // in place of a model; not counted as a request
    void setLenient();       // for other makers' programs: checks only that each call has one result
    void setLean(bool lean); // for long runs: no checks, and only the last request is kept

    const QList<MockRequest> &requests() const; // for a response; not those for the model list
    const MockRequest &lastRequest() const;
    qsizetype requestCount() const;
    const QStringList &rejections() const; // why each malformed request was refused

private:
    struct Private;
    std::unique_ptr<Private> d;
};

} // namespace paddock::test
