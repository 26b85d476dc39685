#include "core/providers/ServerCheck.h"
#include "tests/support/core/Calls.h"

#include <QSignalSpy>

using namespace paddock;
using namespace paddock::test;

namespace {

struct Served : Rig {
    explicit Served(const QString &provider, const QString &name, const QJsonObject &config = {},
                    const QString &effort = {})
    {
        workspace.write("a", "alpha");
        configure(config);
        const QJsonObject choice{
            {"provider", provider}, {"name", name}, {"baseUrl", model.baseUrl()}, {"effort", effort}};
        start({{"model", choice}, {"mode", "allow-all"}, {"driver", "local"}});
    }

    void finishes(const MockReply &first = {.text = "Done."})
    {
        model.reply(first);
        if (!first.calls.isEmpty())
            model.say("Done.");
        const event::End end = prompt();
        QVERIFY2(end.reason == EndReason::Finished, qPrintable(end.message));
    }

    QJsonObject sent() const { return model.lastRequest().json(); }
    Endpoint endpoint()
    {
        return must(endpointFor(session().state.config(), session().state.settings().model));
    }
};

MockReply thinksAndReads(const QString &reasoning)
{
    return {.reasoning = reasoning, .calls = {{"Read", R"({"path":"a"})"}}};
}

MockReply document(const QByteArray &text, int status = 200)
{
    MockReply reply = MockReply::raw(text, "application/json");
    reply.status = status;
    return reply;
}

QJsonObject withTools(const QMap<QString, QByteArray> &schemas)
{
    QJsonObject tools;
    for (const QString &name : schemas.keys())
        tools[name] =
            QJsonObject{{"description", "A tool."}, {"command", "echo ran"}, {"input", json(schemas[name])}};
    return {{"customTools", tools}};
}

MockReply summaryOrDone(const MockRequest &request)
{
    return {.text = request.bytes.contains("<transcript>") ? "THE SUMMARY" : "Done."};
}

// Runs a model with this context once it has been loaded, and notes each request that it would cut.
void actAsOllama(MockModel &model, const int &context)
{
    const auto isLoaded = std::make_shared<bool>(false);
    model.serve("/api/generate", [isLoaded](const MockRequest &request) {
        *isLoaded = request.json()["model"] == "qwen3";
        return document(R"({"done":true})");
    });
    model.serve("/api/ps", [isLoaded, &context](const MockRequest &) {
        const QJsonObject running{{"name", "qwen3:latest"}, {"context_length", context}};
        return document(jsonText(QJsonObject{{"models", *isLoaded ? QJsonArray{running} : QJsonArray()}}));
    });
}

} // namespace

class ProviderRulesTest : public QObject {
    Q_OBJECT

private slots:
    void openAisOwnAddressSpeaksResponses()
    {
        const auto protocolOf = [](const ModelChoice &choice) {
            return must(endpointFor({}, choice)).provider.protocol;
        };
        QCOMPARE(protocolOf({"gpt-6.3-astra"}), Protocol::OpenAiResponses);
        QCOMPARE(protocolOf({"gpt-5.6", "openai"}), Protocol::OpenAiResponses);
        QCOMPARE(protocolOf({"gpt-5.6", {}, "https://eu.api.openai.com/v1"}), Protocol::OpenAiResponses);
        QCOMPARE(protocolOf({"qwen3", "openai", "http://localhost:8000/v1"}), Protocol::ChatCompletions);
    }

    void aGatewayThatRefusesToolsOverChatGetsResponses()
    {
        Served rig("openai", "gpt-5.6");
        rig.finishes(thinksAndReads("So"));
        QCOMPARE(rig.model.lastRequest().protocol(), "openai-responses");
        QCOMPARE(rig.model.rejections().size(), 1);
    }

    void theConnectionTestWantsARealCall()
    {
        Served rig("openai", "gpt-5.6");
        rig.model.say("OK");
        QVERIFY_CONTAINS(errorOf(await(testConnection(rig.endpoint(), {}, {}))), "did not call the tool");
        rig.model.call("ping", R"({"word":"OK"})");
        QVERIFY_CONTAINS(must(testConnection(rig.endpoint(), {}, {})), "called a tool");
    }

    void schemasAreSentAsEachServerTakesThem_data()
    {
        QTest::addColumn<QString>("provider");
        QTest::addColumn<QString>("name");
        QTest::newRow("anthropic") << "anthropic" << "claude-sonnet-5";
        QTest::newRow("responses") << "openai-responses" << "gpt-5.6";
        QTest::newRow("gemini") << "openai" << "gemini-3.5-flash";
    }
    void schemasAreSentAsEachServerTakesThem()
    {
        QFETCH(QString, provider);
        QFETCH(QString, name);
        const QByteArray either =
            QByteArray("{'type': 'object', '$defs': {'id': {'required': ['id'], 'properties': {'id': "
                       "{'type': 'integer'}}}},"
                       "'properties': {'tags': {'type': 'array'}, 'again': {'$ref': '#'}},"
                       "'oneOf': [{'$ref': '#/$defs/id'}, {'properties': {'name': "
                       "{'const': 'x'}}, 'required': ['name']}]}")
                .replace('\'', '"');
        Served rig(provider, name, withTools({{"Either", either}}));
        rig.finishes({.calls = {{"Either", R"({"id": 3})"}, {"Either", "{}"}}});
        QCOMPARE(rig.model.rejections(), QStringList());
        QVERIFY_CONTAINS(rig.model.lastRequest().bytes, R"("id":{"type":"integer"},"name":{)");
        QVERIFY_CONTAINS(rig.model.lastRequest().toolResults().first(), "ran");
        QVERIFY_CONTAINS(rig.model.lastRequest().toolResults().last(), "not valid");
    }

    void aToolThatIsRefusedIsLeftOut()
    {
        Served rig(
            "anthropic", "mock",
            withTools({{"Bad", R"({"type": "object", "properties": {"two words": {"type": "string"}}})"},
                       {"Good", R"({"type": "object"})"}}));
        rig.finishes(thinksAndReads("So"));
        QCOMPARE(rig.model.rejections().size(), 1);
        QVERIFY(rig.model.lastRequest().toolNames().contains("Good"));
        QVERIFY_CONTAINS(rig.all<event::Notice>().first().text, "without offering Bad");
    }

    void chatCompletionsGetsAtMost128Tools()
    {
        QMap<QString, QByteArray> many;
        for (int number = 0; number < 140; ++number)
            many[QString("T%1").arg(number)] = R"({"type": "object"})";
        Served rig("openai", "mock", withTools(many));
        const QSignalSpy warnings(&rig.engine().notifier(), &Notifier::warned);
        rig.finishes();
        QCOMPARE(rig.model.lastRequest().toolNames().size(), 128);
        QVERIFY(rig.model.lastRequest().toolNames().contains("JavaScript"));
        QVERIFY_CONTAINS(warnings.value(0).value(1).toString(), "takes 128 tools");
    }

    void ollamaNeverGetsWhatItWouldCut()
    {
        Served rig("ollama", "qwen3");
        int context = 4096;
        actAsOllama(rig.model, context);
        QVERIFY_CONTAINS(rig.prompt("The task" + QString(" at length").repeated(400)).message,
                         "OLLAMA_CONTEXT_LENGTH");
        QVERIFY_CONTAINS(errorOf(await(testConnection(rig.endpoint(), {}, {}))), "context of 4096 tokens");
        QCOMPARE(rig.model.requestCount(), 0);

        context = 16'000;
        rig.workspace.write("long", QByteArray("some words\n").repeated(1000));
        for (int step = 0; step < 8; ++step)
            rig.model.call("Read", R"({"path":"long"})");
        rig.model.say("Done.");
        QCOMPARE(rig.resume().reason, EndReason::Finished);
        for (const MockRequest &request : rig.model.requests())
            QVERIFY(request.bytes.size() / 4 < context && request.bytes.contains("The task"));
    }

    void anyWordingOfAFullContextMakesRoom_data()
    {
        QTest::addColumn<QString>("message");
        for (const char *message :
             {"The model is loaded with context length of only 4096 tokens, which is not enough.",
              "Cannot truncate prompt with n_keep (15028) >= n_ctx (7424)",
              "Input validation error: inputs tokens + max_new_tokens must be less than 4097",
              "Anfrage zu lang."})
            QTest::newRow(QByteArray(message).left(20)) << message;
    }
    void anyWordingOfAFullContextMakesRoom()
    {
        QFETCH(QString, message);
        Served rig("openai", "mock");
        rig.finishes({.text = QString("word ").repeated(3000)});
        rig.model.reply(MockReply::error(400, message));
        rig.model.otherwise(summaryOrDone);
        QCOMPARE(rig.prompt().reason, EndReason::Finished);
        QCOMPARE(rig.all<event::Compaction>().size(), 1);
    }

    void oldOutputGoesBeforeHistoryIsSummarised()
    {
        Served rig("openai", "mock", json(R"({"models": {"mock": {"contextTokens": 16000}}})"));
        for (int step = 0; step < 4; ++step)
            rig.model.call("Bash", QJsonObject{{"command", QString("seq N000 N999; seq 1000 2500")
                                                               .replace('N', QString::number(step + 5))}});
        rig.finishes();
        QCOMPARE(rig.all<event::Compaction>().size(), 0);
        const QStringList results = rig.model.lastRequest().toolResults();
        QVERIFY_CONTAINS(results.last(), "8999");
        const QString path = QRegularExpression("output:\\w+").match(results.first()).captured();
        QVERIFY_CONTAINS(results.first(), "dropped");
        rig.restart();
        QVERIFY_CONTAINS(callOnce(rig, "Read", {{"path", path}, {"endLine", 2}}), "5000\n5001\n");
        QCOMPARE(rig.model.lastRequest().toolResults().first(), results.first());
    }

    void geminisWaitIsInTheBody()
    {
        Served rig("openai", "mock");
        rig.model.reply(document(
            R"([{"error": {"code": 429, "message": "Quota", "details": [{}, {"retryDelay": "45.5s"}]}}])",
            429));
        qint64 wait = 0;
        connect(&rig.engine().notifier(), &Notifier::activityChanged, this,
                [&](const QString &, const Activity &activity) {
                    if (activity.kind == Activity::Kind::Retry)
                        wait = activity.until - QDateTime::currentMSecsSinceEpoch();
                });
        auto run = rig.session().prompt({"Go"});
        waitUntil([&] { return wait > 0; });
        must(rig.session().cancel());
        must(std::move(run));
        QVERIFY(wait > 30'000 && wait <= 45'500);
    }

    void thinkingBehindAChangedPrefixGoesOnce()
    {
        Served rig("anthropic", "claude-opus-5-5");
        rig.finishes(thinksAndReads("First"));
        rig.workspace.write("AGENTS.md", "Be kind.");
        rig.finishes(thinksAndReads("Second"));
        rig.restart();
        rig.finishes(thinksAndReads("Third"));
        QCOMPARE(rig.model.rejections().size(), 1);
        const QByteArray sent = rig.model.lastRequest().bytes;
        QVERIFY(!sent.contains("First") && sent.contains("Second") && sent.contains("Third"));

        rig.model.otherwise(summaryOrDone);
        must(rig.session().compact());
        rig.finishes(thinksAndReads("Fourth"));
        QCOMPARE(rig.model.rejections().size(), 1);
        QVERIFY(rig.model.lastRequest().bytes.contains("Fourth"));
    }

    void aClaudeThatIsNotInTheTableIsAskedAbout()
    {
        Served rig("anthropic", "claude-opus-9", {}, "max");
        rig.model.serve("/v1/models", [](const MockRequest &) {
            return document(
                R"({"data": [{"id": "claude-opus-9", "max_tokens": 50000, "capabilities": {)"
                R"("effort": {"high": {"supported": true}}, "thinking": {"types": {"adaptive": {"supported": true}}}}}]})");
        });
        rig.finishes();
        QCOMPARE(rig.sent()["max_tokens"], 50000);
        QCOMPARE(rig.sent()["output_config"].toObject()["effort"], "high");

        Served unlisted("anthropic", "claude-sonnet-5-6");
        unlisted.finishes();
        QCOMPARE(unlisted.sent()["max_tokens"], 64000);
    }

    void claudesReasoningShowsAndCanBeTurnedOff()
    {
        Served rig("anthropic", "claude-sonnet-5");
        rig.finishes({.text = "Done.", .reasoning = "Hm"});
        QCOMPARE(rig.all<event::Assistant>().last().reasoning, "Hm");
        QCOMPARE(rig.sent()["max_tokens"], 64000);

        Served off("anthropic", "claude-sonnet-5", {}, "none");
        off.finishes();
        QCOMPARE(off.sent()["thinking"], json(R"({"type": "disabled"})"));
    }

    void anEffortThatAModelLacksBecomesTheNearest()
    {
        for (const auto &[provider, name] :
             {std::pair{"anthropic", "claude-opus-5-5"}, {"openai-responses", "gpt-6.3-astra"}}) {
            Served rig(provider, name, {}, "none");
            rig.finishes();
            QVERIFY_CONTAINS(rig.model.lastRequest().bytes, R"("effort":"low")");
        }
    }

    void theCallsOfARefusedResponseDoNotRun()
    {
        for (const QByteArray reason : {"refusal", "schema_enforcement_failed"}) {
            Served rig("anthropic", "mock");
            rig.model.reply(document(
                QByteArray(
                    R"({"content": [{"type": "tool_use", "id": "t", "name": "Write", "input": {"path": "made", "content": ""}}], "stop_reason": "WHY"})")
                    .replace("WHY", reason)));
            rig.model.say("Done.");
            QCOMPARE(rig.prompt().reason, EndReason::Finished);
            QVERIFY(!rig.workspace.has("made"));
        }
    }

    void claudeKeepsGettingNewImages()
    {
        Served rig("anthropic", "mock");
        rig.model.otherwise(summaryOrDone);
        for (int number = 0; number < 23; ++number) {
            const Image image{"image/png", "LARGE " + QByteArray::number(number)};
            QCOMPARE(must(rig.session().prompt({"Look", {image}})).reason, EndReason::Finished);
            QVERIFY(rig.model.lastRequest().bytes.contains(image.bytes.toBase64()));
        }
        QCOMPARE(rig.model.rejections(), QStringList());

        rig.model.reply(MockReply::error(400, "image exceeds 5 MB maximum"));
        must(rig.session().prompt({"Look", {{"image/png", "refused"}}}));
        must(rig.session().prompt({"Look", {{"image/png", "small"}}}));
        QCOMPARE(rig.model.lastRequest().bytes.count("\"base64\""), 1);
    }

    void reasoningGoesBackUnderTheNameThatItCameWith()
    {
        Served rig("openai", "qwen3");
        rig.finishes(thinksAndReads("Because"));
        QVERIFY_CONTAINS(rig.model.lastRequest().bytes, R"("reasoning":"Because")");
    }

    void usageInAnErrorChunkIsCounted()
    {
        Served rig("openai", "mock");
        rig.model.reply(MockReply::raw(
            R"(data: {"error": {"code": 400, "message": "No"}, "usage": {"prompt_tokens": 70, "cost": 0.5}})"));
        QCOMPARE(rig.prompt().reason, EndReason::Error);
        QCOMPARE(rig.timeline().totals().usage.input, 70);
        QCOMPARE(rig.timeline().totals().cost, 0.5);
    }

    void anEmptyReplyIsAskedForAgainAndThenReported()
    {
        Served rig("anthropic", "mock");
        rig.model.reply({.reasoning = "Only this"});
        rig.finishes();
        QCOMPARE(rig.model.requestCount(), 2);

        rig.model.otherwise([](const MockRequest &) { return MockReply(); });
        const event::End end = rig.prompt();
        QCOMPARE(end.reason, EndReason::Error);
        QVERIFY_CONTAINS(end.message, "neither text nor a call");
        QCOMPARE(rig.model.requestCount(), 5);
    }

    void keepAliveCommentsAreSilence()
    {
        Served rig("openai", "mock",
                   json(R"({"providers": {"openai": {"stallSeconds": 0.3, "retries": 0}}})"));
        MockReply alive = MockReply::raw(": hello\n\n");
        alive.held = true;
        rig.model.reply(alive);
        QTimer pulse;
        pulse.callOnTimeout([&] { rig.model.stream(": still here\n\n"); });
        pulse.start(20);
        QVERIFY_CONTAINS(rig.prompt().message, "sent nothing for 0.3 s");
    }
};

QTEST_GUILESS_MAIN(ProviderRulesTest)
#include "ProviderRulesTest.moc"
