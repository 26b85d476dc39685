#include "base/System.h"
#include "core/providers/Wire.h"
#include "tests/support/core/MockProtocols.h"
#include "tests/support/sandbox/Check.h"

#include <QRandomGenerator>

using namespace paddock;
using namespace paddock::test;

namespace {

const QList<Protocol> allProtocols{Protocol::ChatCompletions, Protocol::AnthropicMessages,
                                   Protocol::OpenAiResponses};

Reply readInPieces(Protocol protocol, const QByteArray &bytes, const std::function<qsizetype()> &nextSize)
{
    const auto reader = wireOf(protocol).reader();
    QString shown;
    for (qsizetype at = 0, size = 0; at < bytes.size(); at += size) {
        reader->feed(bytes.mid(at, size = nextSize()));
        shown += reader->takeNewText().first;
    }
    const Reply reply = reader->finish();
    if (shown + reader->takeNewText().first != reply.response.text)
        qFatal("The streamed text differs from the whole.");
    return reply;
}

Reply readWhole(Protocol protocol, const QByteArray &bytes)
{
    return readInPieces(protocol, bytes, [&] { return bytes.size(); });
}

QJsonObject sumOf(const Reply &reply)
{
    QJsonArray calls;
    for (const ToolCall &call : reply.response.toolCalls)
        calls.append(QJsonObject{{"id", call.id}, {"name", call.name}, {"input", call.input}});
    return {{"text", reply.response.text},
            {"reasoning", reply.response.reasoning},
            {"tool_calls", calls},
            {"finish", nameOf(reply.response.finish)},
            {"usage", toJsonValue(reply.response.usage)}};
}

QByteArray chatEvents(const QByteArrayList &deltas)
{
    QByteArray bytes;
    for (const QByteArray &delta : deltas)
        bytes += R"(data: {"choices":[{"delta":)" + delta + "}]}\n\n";
    return bytes + R"(data: {"choices":[{"delta":{},"finish_reason":"stop"}]})" + "\n\n";
}

QByteArray callDelta(const QJsonValue &index, const QString &id, const QString &name,
                     const QJsonValue &arguments)
{
    const QJsonObject call{
        {"index", index}, {"id", id}, {"function", QJsonObject{{"name", name}, {"arguments", arguments}}}};
    return jsonText(QJsonObject{{"tool_calls", QJsonArray{call}}});
}

QString callsOf(const Reply &reply)
{
    QStringList calls;
    for (const ToolCall &call : reply.response.toolCalls)
        calls.append(call.id + ':' + call.name +
                     (call.malformed.isEmpty() ? jsonText(call.input) : "!" + call.malformed.toUtf8()));
    return calls.join(' ');
}

QByteArray generated(Protocol protocol, MockReply reply)
{
    MockMemory memory;
    reply.inputTokens = 100;
    const MockRequest request{.path = protocol == Protocol::AnthropicMessages ? "/messages"
                                      : protocol == Protocol::ChatCompletions ? "/chat/completions"
                                                                              : "/responses"};
    const MockStream stream = mockStream(request, reply, memory, true);
    return stream.opening + stream.closing;
}

const MockReply richReply{.text = "Héllo 🌍, twice over",
                          .reasoning = "Let me think about it",
                          .calls = {{"Read", R"({"path":"a 🌍.txt"})"}, {"List", "{}"}},
                          .cachedTokens = 60};

} // namespace

class StreamsTest : public QObject {
    Q_OBJECT

    static void checkEverySplit(Protocol protocol, const QByteArray &stream, const QJsonObject &expected)
    {
        QRandomGenerator random(7);
        for (const char *lineEnd : {"\n", "\r\n", "\r"}) {
            const QByteArray bytes = QByteArray(stream).replace("\n", lineEnd);
            QCOMPARE(sumOf(readWhole(protocol, bytes)), expected);
            for (const int largest : {2, 40, 900})
                QCOMPARE(sumOf(readInPieces(protocol, bytes, [&] { return random.bounded(1, largest); })),
                         expected);
        }
    }

private slots:
    void recordingsAddUp()
    {
        const QString shared = qEnvironmentVariable("PADDOCK_SHARED");
        if (shared.isEmpty())
            QSKIP("PADDOCK_SHARED does not name a folder with recorded streams");
        int count = 0;
        for (const Protocol protocol : allProtocols) {
            const QString name = protocol == Protocol::ChatCompletions ? "openai-chat" : nameOf(protocol);
            for (const QFileInfo &file : QDir(shared + "/streams/" + name).entryInfoList({"*.sse"})) {
                const QJsonObject expected =
                    json(must(loadFile(file.filePath().chopped(3) + "expected.json")));
                checkEverySplit(protocol, must(loadFile(file.filePath())), expected);
                QVERIFY2(!QTest::currentTestFailed(), qPrintable(file.fileName()));
                ++count;
            }
        }
        QVERIFY(count >= 32);
    }

    void ownStreamsAddUp()
    {
        const QJsonObject expected =
            json(R"({"text": "Héllo 🌍, twice over", "reasoning": "Let me think about it",
            "tool_calls": [{"id": "call_1", "name": "Read", "input": {"path": "a 🌍.txt"}},
                           {"id": "call_2", "name": "List", "input": {}}],
            "finish": "tool_calls", "usage": {"input": 100, "output": 10}})");
        for (const Protocol protocol : allProtocols) {
            checkEverySplit(protocol, generated(protocol, richReply), expected);
            QCOMPARE(readWhole(protocol, generated(protocol, richReply)).response.cacheReadTokens, 60);
        }
    }

    void aBrokenStreamGivesAllCallsOrNone()
    {
        for (const Protocol protocol : allProtocols) {
            const QByteArray bytes = generated(protocol, richReply);
            for (qsizetype size = 0; size < bytes.size(); size += 7) {
                const Reply reply = readWhole(protocol, bytes.first(size));
                QCOMPARE(reply.response.toolCalls.size(), reply.failure ? 0 : 2);
                QVERIFY(!reply.failure || reply.failure->kind == Failure::Kind::Transient);
                QVERIFY(reply.failure || size > bytes.lastIndexOf("List"));
            }
        }
    }

    void aCutOffCallIsLeftOut()
    {
        for (const Protocol protocol : allProtocols) {
            for (const char *last : {R"({"path":"b"})", "{}"}) {
                const MockReply cut{.calls = {{"Read", R"({"path":"a"})"}, {"Write", last}}, .cutOff = true};
                const Reply reply = readWhole(protocol, generated(protocol, cut));
                QCOMPARE(callsOf(reply), R"(call_1:Read{"path":"a"})");
                QCOMPARE(reply.response.finish, Finish::Length);
            }
        }
    }

    void chatCallsAreToldApart_data()
    {
        QTest::addColumn<QByteArrayList>("deltas");
        QTest::addColumn<QString>("calls");
        const auto row = [](const char *name, const QByteArrayList &deltas, const QString &calls) {
            QTest::newRow(name) << deltas << calls;
        };
        row("index always 0", {callDelta(0, "a", "A", "{}"), callDelta(0, "b", "A", "{}")}, "a:A{} b:A{}");
        row("no index",
            {callDelta({}, "a", "A", "{"), callDelta({}, "", "", "}"), callDelta({}, "b", "B", "")},
            "a:A{} b:B{}");
        row("no ids", {callDelta({}, "", "A", R"({"n":1})"), callDelta({}, "", "A", R"({"n":2})")},
            R"(:A{"n":1} :A{"n":2})");
        row("one id", {callDelta(0, "a", "A", "{}"), callDelta(1, "a", "B", "{}")}, "a:A{} a:B{}");
        row("interleaved",
            {callDelta(1, "a", "A", "{\"x\""), callDelta(2, "b", "B", "{"), callDelta(1, "", "", ":1}"),
             callDelta(2, "", "", "}")},
            R"(a:A{"x":1} b:B{})");
        row("repeated name",
            {callDelta(0, "a", "A", "{\"x\":"), callDelta(0, "", "A", "{}"), callDelta(0, "a", "A", "}")},
            R"(a:A{"x":{}})");
        row("fresh id per piece", {callDelta(0, "a", "A", "{"), callDelta(0, "b", "", "}")}, "a:A{}");
        row("object arguments", {callDelta(0, "a", "A", QJsonObject{{"x", 1}})}, R"(a:A{"x":1})");
        row("malformed", {callDelta(0, "a", "A", "{x}"), callDelta(1, "b", "B", "[1]")}, "a:A!{x} b:B![1]");
        row("blank", {callDelta(0, "", "", "")}, "");
    }

    void chatCallsAreToldApart()
    {
        QFETCH(QByteArrayList, deltas);
        QTEST(callsOf(readWhole(Protocol::ChatCompletions, chatEvents(deltas))), "calls");
    }

    void chatKeepsWhatMustGoBack()
    {
        const Reply reply = readWhole(
            Protocol::ChatCompletions,
            chatEvents(
                {R"({"reasoning":"a","reasoning_details":[{"type":"reasoning.text","index":0,"text":"a"}]})",
                 R"({"reasoning_details":[{"type":"reasoning.text","index":0,"text":"b","signature":"s"}]})",
                 callDelta({}, "a", "A", "{}"),
                 R"({"tool_calls":[{"extra_content":{"google":{"thought_signature":"g"}}}]})"}));
        QCOMPARE(reply.response.reasoning, "ab");
        QCOMPARE(reply.response.native.toObject(),
                 json(R"({"extras": [{"google": {"thought_signature": "g"}}],
            "reasoning_details": [{"type": "reasoning.text", "index": 0, "text": "ab", "signature": "s"}]})"));
    }

    void anEmojiMayStraddleDeltas()
    {
        const QByteArray stream =
            chatEvents({R"({"content":"\ud83c"})", R"({"content":"\udf0d"})", "{\"content\":\"\xff\"}"});
        QCOMPARE(readInPieces(Protocol::ChatCompletions, stream, [] { return 5; }).response.text, "🌍\uFFFD");
    }

    void plainJsonIsAResponse()
    {
        const QByteArrayList documents{
            R"({"choices":[{"message":{"content":"Hi","tool_calls":[{"id":"a","function":{"name":"A","arguments":"{\u0022x\u0022:1}"}}]}}]})",
            R"({"content":[{"type":"text","text":"Hi"},{"type":"tool_use","id":"a","name":"A","input":{"x":1}}]})",
            R"({"status":"completed","output":[{"type":"message","content":[{"type":"output_text","text":"Hi"}]},
                {"type":"function_call","call_id":"a","name":"A","arguments":"{\u0022x\u0022:1}"}]})"};
        for (qsizetype index = 0; index < documents.size(); ++index) {
            const Reply reply =
                readInPieces(allProtocols[index], "\xEF\xBB\xBF\n" + documents[index], [] { return 2; });
            QCOMPARE(reply.response.text, "Hi");
            QCOMPARE(callsOf(reply), R"(a:A{"x":1})");
        }
    }

    void otherBodiesGiveAMessage()
    {
        for (const Protocol protocol : allProtocols) {
            QVERIFY_CONTAINS(readWhole(protocol, "<html><title>Sign in</title>\n<p>x</html>").response.error,
                             "response: Sign in.");
            QVERIFY_CONTAINS(readWhole(protocol, R"({"error":"No such model"})").response.error,
                             "No such model");
            QVERIFY_CONTAINS(readWhole(protocol, R"({"status":"ok"})").response.error,
                             "not a model's response");
            const Reply late = readWhole(
                protocol,
                "event: error\ndata: {\"type\":\"error\",\"error\":{\"type\":\"overloaded_error\"}}\n\n");
            QCOMPARE(late.failure->kind, Failure::Kind::Transient);
        }
        const QByteArray afterFinish =
            chatEvents({callDelta(0, "a", "A", "{}")}) + "data: {\"error\":{\"message\":\"x\"}}\n\n";
        QCOMPARE(callsOf(readWhole(Protocol::ChatCompletions, afterFinish)), "");
    }

    void sortsErrors()
    {
        using enum Failure::Kind;
        const QList<std::tuple<int, QByteArray, Failure::Kind>> rows{
            {429, R"({"error":{"code":"insufficient_quota"}})", Quota},
            {400, R"({"error":{"message":"Your credit balance is too low"}})", Quota},
            {429, R"({"error":{"message":"Tokens per minute: reduce the length"}})", Transient},
            {529, R"({"error":{"type":"overloaded_error"}})", Transient},
            {502, "<html><title>Bad gateway</title>", Transient},
            {408, "", Transient},
            {401, "no", Key},
            {400, R"([{"error":{"message":"API key not valid"}}])", Key},
            {404, R"({"error":{"message":"model not found"}})", NotFound},
            {404, R"({"error":{"message":"model llama3.2-vision not found"}})", NotFound},
            {400, R"({"error":{"type":"exceed_context_size_error"}})", Overflow},
            {400, R"({"error":"The maximum prompt length is 9"})", Overflow},
            {400, R"({"error":{"message":"Range of input length should be [1, 9]"}})", Overflow},
            {413, "", Overflow},
            {500, R"({"error":{"message":"image input is not supported"}})", Images},
            {400, R"({"error":{"message":"Invalid signature in thinking block"}})", Echo},
            {422, R"({"detail":"Extra inputs"})", Other}};
        for (const auto &[status, body, kind] : rows)
            QVERIFY2(Failure::fromResponse({.status = status, .body = body}).kind == kind, body);
    }

    void readsRetryAfter()
    {
        const auto delay = [](const HttpHeaders &headers) {
            return Failure::fromResponse({429, headers}).retryAfter.value().count();
        };
        QCOMPARE(delay({{"retry-after", "2"}}), 2000);
        QCOMPARE(delay({{"retry-after", "2"}, {"retry-after-ms", "15"}}), 15);
        QCOMPARE(delay({{"Retry-After", "Sun, 06 Nov 1994 08:49:37 GMT"}}), 0);
        QVERIFY(delay({{"Retry-After", "Fri, 01 Jan 2100 00:00:00 GMT"}}) > 1'000'000);
    }

    void schemasBecomeStrict()
    {
        const QJsonObject schema = json(R"({"type": "object", "required": ["path", "content"], "properties": {
            "content": {"type": "string", "minLength": 1}, "path": {"type": "string"},
            "a": {"type": "string", "enum": ["x"]}}})");
        QCOMPARE(
            strictSchema(schema, OptionalProperties::RequiredButNullable)->toQt().toObject(),
            json(R"({"type": "object", "additionalProperties": false, "required": ["path", "content", "a"],
                     "properties": {"content": {"type": "string"}, "path": {"type": "string"},
                                    "a": {"type": ["string", "null"], "enum": ["x", null]}}})"));
        QVERIFY(!strictSchema(json(R"({"type": "object", "properties": {"env": {"type": "object"}}})"),
                              OptionalProperties::Kept));
    }
};

QTEST_GUILESS_MAIN(StreamsTest)
#include "StreamsTest.moc"
