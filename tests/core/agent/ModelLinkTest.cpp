#include "core/agents/native/ModelLink.h"
#include "base/System.h"
#include "core/providers/ServerCheck.h"
#include "tests/support/core/Rig.h"

using namespace paddock;
using namespace paddock::test;

namespace {

const QStringList protocols{"openai", "anthropic", "openai-responses"};
const Image picture{"image/png", "not really a picture"};

MockReply retryAtOnce(int status)
{
    MockReply reply = MockReply::error(status, "Try later");
    reply.headers["Retry-After"] = "0";
    return reply;
}

MockReply twoReads(const QString &reasoning = "Both files matter")
{
    return {.text = "Reading",
            .reasoning = reasoning,
            .calls = {{"Read", R"({"path":"a"})"}, {"Read", R"({"path":"b"})"}}};
}

bool asksForSummary(const MockRequest &request)
{
    return request.bytes.contains("<transcript>");
}

MockReply summaryOrDone(const MockRequest &request)
{
    return {.text = asksForSummary(request) ? "THE SUMMARY" : "Done."};
}

// A thread in one protocol. It fails the test if the mock refuses any request as malformed.
struct Link : Rig {
    explicit Link(const QString &protocol, const QJsonObject &config = {}, const QJsonObject &choice = {})
    {
        workspace.write("a", "alpha");
        workspace.write("b", "beta");
        configure(config);
        QJsonObject merged = model.choice(protocol);
        for (const QString &key : choice.keys())
            merged[key] = choice[key];
        start({{"model", merged}, {"mode", "allow-all"}, {"driver", "local"}});
    }
    ~Link() { QCOMPARE(model.rejections(), QStringList()); }

    // One request with these tools, outside any run.
    Result<> step(const QList<Tool> &tools)
    {
        const ThreadState::Hold hold = must(session().state.hold());
        ModelLink link(session().state);
        for (const Event &event : events())
            link.add(event);
        const QObject listener;
        QObject::connect(&session().state.log(), &ThreadLog::added, &listener,
                         [&](const Event &event) { link.add(event); });
        return await(link.step({"Be brief.", tools}, {}));
    }

    template <typename Payload>
    void record(const Payload &payload)
    {
        const ThreadState::Hold hold = must(session().state.hold());
        must(session().state.record(payload));
    }
};

QJsonObject factsOfMock(const QByteArray &facts)
{
    return {{"models", QJsonObject{{"mock", json(facts)}}}};
}

QString protocol()
{
    QFETCH_GLOBAL(QString, protocol);
    return protocol;
}

} // namespace

class ModelLinkTest : public QObject {
    Q_OBJECT

private slots:
    void initTestCase_data()
    {
        QTest::addColumn<QString>("protocol");
        for (const QString &name : protocols)
            QTest::newRow(qPrintable(name)) << name;
    }

    void aRunStreamsEchoesAndOnlyAppends()
    {
        Link link(protocol());
        QString streamed;
        connect(&link.engine().notifier(), &Notifier::textStreamed,
                [&](const QString &, const QString &text) { streamed += text; });
        link.model.reply(twoReads());
        link.model.say("All read 🌍");
        QCOMPARE(link.prompt().reason, EndReason::Finished);
        QCOMPARE(streamed, "ReadingAll read 🌍");
        const QStringList results = link.model.lastRequest().toolResults();
        QVERIFY(results.value(0).contains("alpha") && results.value(1).contains("beta"));

        link.restart();
        link.model.say("Again");
        link.prompt("More");
        const QList<MockRequest> &requests = link.model.requests();
        for (qsizetype index = 1; index < requests.size(); ++index)
            QVERIFY(requests[index].bytes.startsWith(requests[index - 1].bytes.chopped(48)));
        QCOMPARE(requests[1].bytes.count("\"cache_control\""), protocol() == "anthropic" ? 3 : 0);
        QCOMPARE(must(link.engine().journal().exchange(link.timeline().calls()[0].requestEvent)).request,
                 requests[0].bytes);
    }

    void theHistoryStaysValidForAnotherProvider()
    {
        Link link(protocol());
        for (const QString &next : protocols + protocols) {
            MockReply reply = twoReads("Thought before " + next + randomId());
            if (link.session().state.settings().model.provider == "openai")
                reply.calls[0].id = "functions.Read:" + randomId();
            reply.calls[1].id = "same";
            link.model.reply(reply);
            link.model.say("");
            link.model.say("Read.");
            QCOMPARE(link.prompt().reason, EndReason::Finished);
            must(link.session().state.changeSettings({{"model", link.model.choice(next)}}));
        }
        QCOMPARE(link.model.lastRequest().toolResults().size(), 12);
    }

    void aCancelledCallStillHasOneResult()
    {
        Link link(protocol());
        link.model.reply(
            {.calls = {{"Bash", R"({"command":"touch started; sleep 60"})"}, {"Read", R"({"path":"a"})"}}});
        auto run = link.session().prompt({"Go"});
        waitUntil([&] { return link.workspace.has("started"); });
        must(link.session().cancel());
        QCOMPARE(must(std::move(run)).reason, EndReason::Cancelled);
        link.model.say("Fine");
        QCOMPARE(link.prompt("Next").reason, EndReason::Finished);
        QCOMPARE(link.model.lastRequest().toolResults().size(), 2);
    }

    void aCancelledStreamIsKeptButNotSent()
    {
        Link link(protocol());
        link.model.reply(
            {.text = "Halfway", .calls = {{"Bash", R"({"command":"touch ran"})"}}, .held = true});
        connect(&link.engine().notifier(), &Notifier::textStreamed,
                [&] { link.session().tasks.spawn(link.session().cancel()); });
        QCOMPARE(link.prompt().reason, EndReason::Cancelled);
        disconnect(&link.engine().notifier(), &Notifier::textStreamed, nullptr, nullptr);
        QCOMPARE(link.all<event::Assistant>().value(0).text, "Halfway");
        link.model.say("Fine");
        QCOMPARE(link.prompt("Next").reason, EndReason::Finished);
        QVERIFY(!link.model.lastRequest().bytes.contains("Halfway") && !link.workspace.has("ran"));
    }

    void oddCallsAndTextLeaveAValidHistory()
    {
        Link link(protocol());
        link.model.reply({.calls = {{"no such tool!", "{}"}, {"Read", "{oops"}}});
        link.model.reply({.calls = {{"Write", R"({"path":"cut","content":"x"})"}}, .cutOff = true});
        link.prompt(QString("Half a pair ") + QChar(0xd83c) + " and \\ud83c");
        link.model.say("Fine");
        QCOMPARE(link.prompt("Next").reason, EndReason::Finished);
        QVERIFY(!link.workspace.has("cut"));
        QVERIFY_CONTAINS(link.model.lastRequest().userTexts().join(' '), "cut off at the output limit");
        QCOMPARE(link.model.lastRequest().userTexts().first(), "Half a pair \uFFFD and \\ud83c");
    }

    void retriesWhatMayPass()
    {
        Link link(protocol());
        for (const int status : {408, 429, 500, 529})
            link.model.reply(retryAtOnce(status));
        link.model.reply(
            {.text = "Lost", .calls = {{"Bash", R"({"command":"touch ran"})"}}, .dropped = true});
        link.model.say("Done.");
        // The back-off after four retries would take long.
        link.configure(json(
            R"({"providers": {"openai": {"retries": 3}, "anthropic": {"retries": 3}, "openai-responses": {"retries": 3}}})"));
        must(link.session().state.reloadConfig());
        QVERIFY_CONTAINS(link.prompt().message, "HTTP 529: Try later. Continue");
        QCOMPARE(link.model.requestCount(), 4);
        QCOMPARE(link.resume().reason, EndReason::Finished);
        QCOMPARE(link.all<event::Assistant>().value(0).finish, Finish::Error);
        QVERIFY(!link.workspace.has("ran"));
    }

    void aStalledStreamIsRetried()
    {
        Link link(protocol(), {{"providers", QJsonObject{{protocol(), QJsonObject{{"stallSeconds", 0.2}}}}}});
        link.model.reply({.text = "Stuck", .held = true});
        link.model.otherwise(summaryOrDone);
        QCOMPARE(link.prompt().reason, EndReason::Finished);
        QVERIFY_CONTAINS(link.all<event::Assistant>().first().error, "sent nothing");
    }

    void theCountdownCanBeCancelled()
    {
        Link link(protocol());
        MockReply busy = MockReply::error(429, "Slow down");
        busy.headers["Retry-After"] = "300";
        link.model.reply(busy);
        qint64 until = 0;
        connect(&link.engine().notifier(), &Notifier::activityChanged,
                [&](const QString &, const Activity &activity) {
                    until = std::max(until, activity.until);
                    if (activity.kind == Activity::Kind::Retry)
                        link.session().tasks.spawn(link.session().cancel());
                });
        const qint64 start = now();
        QCOMPARE(link.prompt().reason, EndReason::Cancelled);
        QVERIFY(until >= start + 300'000);
    }

    void keysAreSentButNeverStoredOrRetried()
    {
        qputenv("TEST_MODEL_KEY", "sk-very-secret-key\n");
        Link link(protocol(), {}, {{"keyVariable", "TEST_MODEL_KEY"}});
        link.model.requireKey("sk-very-secret-key");
        link.model.reply(MockReply::error(429, "No credit for sk-very-secret-key", "insufficient_quota"));
        const QString message = link.prompt().message;
        QVERIFY2(message.contains("Add credit") && !message.contains("very-secret"), qPrintable(message));
        link.model.requireKey("another");
        QVERIFY_CONTAINS(link.resume().message, "Check the API key in TEST_MODEL_KEY");
        QCOMPARE(link.model.requestCount(), 2);
        link.restart();
        QVERIFY(!(link.home.read("paddock.db") + link.home.read("paddock.db-wal")).contains("very-secret"));
    }

    void aKeyVariableBelongsToItsHost()
    {
        const auto variableAt = [](const QString &baseUrl) {
            return must(endpointFor({}, {.provider = protocol(), .baseUrl = baseUrl})).provider.keyVariable;
        };
        const QString own = protocol() == "anthropic" ? "ANTHROPIC_API_KEY" : "OPENAI_API_KEY";
        QCOMPARE(variableAt(""), own);
        QCOMPARE(variableAt("http://localhost:4000/v1"), own);
        QCOMPARE(variableAt("https://other.invalid/v1"), "");
        QCOMPARE(variableAt("http://api.openai.com/v1"), "");
        QCOMPARE(variableAt("https://openrouter.ai/api/v1"), "OPENROUTER_API_KEY");
        QCOMPARE(checkModelChoice({"m", "opnai"}, {}).error().kind, Error::Kind::Usage);
        QCOMPARE(checkModelChoice({"m", "", "localhost:1"}, {}).error().kind, Error::Kind::Usage);
    }

    void aKeyVariableDoesNotFollowAThreadToAnotherHost()
    {
        const auto changed = [](const ModelChoice &before, const QByteArray &changes) {
            const ModelChoice after = changedChoice({}, before, json(changes));
            return after.baseUrl + '|' + after.keyVariable;
        };
        const ModelChoice hosted{.name = "gpt-5", .keyVariable = "MINE"};
        QCOMPARE(changed(hosted, R"({"name": "o3"})"), "|MINE");
        QCOMPARE(changed(hosted, R"({"name": "claude-x"})"), "|");
        QCOMPARE(changed(hosted, R"({"provider": "gemini"})"), "|");
        QCOMPARE(changed(hosted, R"({"provider": "gemini", "keyVariable": "MINE"})"), "|MINE");
        const ModelChoice own{.name = "m", .baseUrl = "https://own.invalid/v1", .keyVariable = "MINE"};
        QCOMPARE(changed(own, jsonText(QJsonObject{{"provider", protocol()}})), own.baseUrl + "|MINE");
        QCOMPARE(changed(own, R"({"provider": "ollama"})"), "|");
    }

    void aSecretLeavesImagesWhole()
    {
        Link link(protocol());
        link.session().state.secrets().add(picture.bytes.toBase64().left(4), 4);
        link.record(event::Prompt{"", {picture}});
        QCOMPARE(link.all<event::Prompt>().first().images.first().bytes, picture.bytes);
    }

    void costFollowsPricesOrIsUnknown()
    {
        Link link(protocol(), factsOfMock(R"({"price": {"input": 2, "output": 10, "cacheRead": 0.5}})"));
        link.model.reply(
            {.text = "a", .inputTokens = 3'000'000, .outputTokens = 100'000, .cachedTokens = 2'000'000});
        link.prompt();
        must(link.session().state.changeSettings(json(R"({"model": {"name": "unlisted"}})")));
        link.model.say("b");
        link.prompt();
        QCOMPARE(link.all<event::Assistant>()[0].cost.value_or(-1), 2 + 1 + 1.0);
        QVERIFY(!link.all<event::Assistant>()[1].cost);
        QVERIFY(modelFacts({}, "anthropic/claude-haiku-4.5") == modelFacts({}, "claude-haiku-4-5-20251001"));
        QCOMPARE(modelFacts({}, "gpt-4o-2024-08-06").contextTokens.value_or(0), 128'000);
    }

    void schemasAndArgumentsKeepTheirOrder()
    {
        Link link(protocol());
        const QByteArray schema = R"({"properties":{"z":{"type":"string"},"m":{},"a":{}},"type":"object"})";
        link.home.write("config.json",
                        R"({"customTools":{"Odd":{"description":"d","command":"true","input":)" + schema +
                            "}}}");
        must(link.session().state.reloadConfig());
        const QByteArray arguments = R"({"z":"1","m":[{"y":1,"b":2}],"a":3})";
        link.model.call("Odd", arguments.constData());
        link.model.say("Done.");
        link.prompt();
        link.restart();
        link.model.say("Done.");
        link.prompt();
        const QByteArray sent = QByteArray(link.model.lastRequest().bytes).replace(QByteArray(1, 92), "");
        QVERIFY2(sent.contains(schema) && sent.contains(arguments), sent);
    }

    void effortLimitAndStrictToolsAreSent()
    {
        Link link(protocol(), factsOfMock(R"({"thinkingBudget": true})"),
                  {{"effort", "high"}, {"maxOutputTokens", 4000}});
        link.record(event::Prompt{"Go"});
        const QJsonObject schema = json(
            R"({"type": "object", "required": ["z"], "properties": {"z": {"type": "string"}, "a": {"type": "integer"}}})");
        link.model.call("my_tool", R"({"z": "x", "a": null})");
        must(link.step({{.name = "my.tool", .inputSchema = schema, .strict = true}}));
        const QByteArray sent = link.model.lastRequest().bytes;
        QVERIFY(sent.contains("tokens\":4000") && sent.contains("\"strict\":true"));
        QVERIFY(sent.contains(protocol() == "anthropic" ? "\"budget_tokens\":2000" : "effort\":\"high\""));
        const ToolCall call = link.all<event::Assistant>().last().toolCalls.value(0);
        QCOMPARE(call.name, "my.tool");
        QCOMPARE(call.input, json(R"({"z": "x"})"));

        // The call has no result, a notice came meanwhile, and the tool is gone.
        link.record(event::Notice{.text = "Restored", .forModel = true});
        link.model.say("Fine");
        must(link.step({}));
        QVERIFY_CONTAINS(link.model.lastRequest().userTexts().last(), "Restored");
    }

    void imagesGoToModelsThatTakeThem()
    {
        Link link(protocol());
        link.record(event::Prompt{"", {picture}});
        link.record(event::Assistant{.toolCalls = {{"k", "id", "Read"}}});
        link.record(event::ToolResult{.key = "k", .ok = true, .images = {picture}});
        link.model.reply(MockReply::error(400, "This model does not support image input"));
        link.model.say("Blind");
        must(link.step({}));
        QCOMPARE(link.model.requests()[0].bytes.count(picture.bytes.toBase64()), 2);
        QCOMPARE(link.model.requests()[1].bytes.count("left out"), 2);
        QVERIFY_CONTAINS(link.all<event::Trim>().value(0).text, "without sending the images");
    }

    void compactsAtEveryBoundary()
    {
        for (int kept = 0; kept <= 6; ++kept) {
            Link link(protocol());
            for (int run = 0; run < 2; ++run) {
                link.model.reply(twoReads());
                link.model.say("Read.");
                link.prompt();
            }
            link.record(event::Compaction{.summary = "THE SUMMARY", .keptMessages = kept});
            link.model.say("Fine");
            QCOMPARE(link.prompt("Next").reason, EndReason::Finished);
            QCOMPARE(link.model.lastRequest().toolResults().size(), kept >= 5 ? 4 : kept >= 2 ? 2 : 0);
            QVERIFY_CONTAINS(link.model.lastRequest().userTexts().first(), "THE SUMMARY");
        }
    }

    void compactsBeforeTheContextFillsAndOnDemand()
    {
        Link link(protocol(), factsOfMock(R"({"contextTokens": 100000})"));
        QVERIFY_CONTAINS(errorOf(await(link.session().compact())), "nothing to compact");
        link.model.reply({.text = "EARLY " + QString(4000, 'x'), .inputTokens = 85'000});
        link.model.otherwise(summaryOrDone);
        link.prompt("First");
        QCOMPARE(link.prompt("Second").reason, EndReason::Finished);
        QVERIFY(asksForSummary(link.model.requests()[1]) && link.model.requests()[1].bytes.contains("EARLY"));
        QVERIFY(!link.model.lastRequest().bytes.contains("EARLY"));
        QCOMPARE(link.model.lastRequest().userTexts().last(), "Second");
        QVERIFY(link.all<event::Compaction>().value(0).tokensAfter < 85'000);

        must(link.session().compact());
        QCOMPARE(link.all<event::Compaction>().size(), 2);
        QCOMPARE(link.all<event::Prompt>().size(), 2);
    }

    void compactsOnOverflow()
    {
        Link link(protocol());
        // Dropping output makes no room here.
        MockReply wordy = twoReads();
        wordy.text = QString("a line of a long reply\n").repeated(600);
        link.model.setContextLimit(12'000);
        int steps = 0;
        link.model.otherwise([&](const MockRequest &request) {
            return asksForSummary(request) || ++steps > 8 ? summaryOrDone(request) : wordy;
        });
        QCOMPARE(link.prompt("THE TASK").reason, EndReason::Finished);
        QVERIFY(link.all<event::Compaction>().size() >= 2);
        QVERIFY(link.model.lastRequest().bytes.contains("THE TASK"));

        const qsizetype before = link.model.requestCount();
        QVERIFY_CONTAINS(link.prompt(QString(100'000, 'x')).message, "does not fit");
        QVERIFY(link.model.requestCount() - before <= 5);
        // The prompt that was too long does not block the thread.
        QCOMPARE(link.prompt("Something short").reason, EndReason::Finished);
    }

    void listsModelsAndTestsTheConnection()
    {
        MockModel mock;
        mock.setModels({"b", "a"});
        mock.requireKey("right-key");
        const Endpoint endpoint = must(endpointFor({}, fromJson<ModelChoice>(mock.choice(protocol()))));
        QCOMPARE(must(listModels(endpoint, "right-key", {})).value(0).name, "a");
        QVERIFY_CONTAINS(errorOf(await(testConnection(endpoint, "wrong-key", {}))), "Check the API key");
        mock.call("ping", {{"word", "OK"}});
        QVERIFY_CONTAINS(must(testConnection(endpoint, "right-key", {})), "Connected");
    }
};

QTEST_GUILESS_MAIN(ModelLinkTest)
#include "ModelLinkTest.moc"
