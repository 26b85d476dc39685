#include "base/System.h"
#include "core/providers/ServerCheck.h"
#include "tests/support/core/Rig.h"

using namespace paddock;
using namespace paddock::test;

namespace {

constexpr int slowModelMs = 240'000;

QJsonObject liveChoice(const QString &protocol = "openai")
{
    return {{"name", "smollm2"},
            {"provider", protocol},
            {"baseUrl", qEnvironmentVariable("PADDOCK_LIVE_URL")},
            {"maxOutputTokens", 48}};
}

struct LiveRig : Rig {
    LiveRig()
    {
        QFETCH_GLOBAL(QString, protocol);
        start({{"model", liveChoice(protocol)}, {"tools", QJsonArray{"Bash"}}});
    }

    static event::End finish(Task<Result<event::End>> run)
    {
        if (!QTest::qWaitFor([&] { return run.isReady(); }, slowModelMs))
            qFatal("The model is too slow.");
        return must(std::move(run));
    }

    // So small a model calls a tool only by following examples.
    void showExample(const QString &command)
    {
        const ThreadState::Hold hold = must(session().state.hold());
        const ToolCall call{randomId(), randomId(), "Bash", {{"command", command}}};
        for (const Event &event :
             {Event::of(event::Prompt{"Run: " + command}),
              Event::of(event::Assistant{.toolCalls = {call}, .finish = Finish::ToolCalls}),
              Event::of(event::ToolResult{.key = call.key, .ok = true, .output = "ok"}),
              Event::of(event::Assistant{.text = "Done."})})
            must(session().state.record(event));
    }
};

} // namespace

class LiveTest : public QObject {
    Q_OBJECT

private slots:
    void initTestCase_data()
    {
        QTest::addColumn<QString>("protocol");
        for (const char *name : {"openai", "anthropic", "openai-responses"})
            QTest::newRow(name) << name;
    }

    void initTestCase()
    {
        if (!qEnvironmentVariableIsSet("PADDOCK_LIVE_URL"))
            QSKIP("It needs a real server: run ./dev live");
        const Endpoint endpoint = must(endpointFor({}, fromJson<ModelChoice>(liveChoice())));
        QTRY_VERIFY_WITH_TIMEOUT(await(testConnection(endpoint, "none", {})).has_value(), slowModelMs);
        QCOMPARE(must(listModels(endpoint, "none", {})).value(0).name, "smollm2");
    }

    void streamsAndCancels()
    {
        LiveRig rig;
        int deltas = 0;
        bool cancels = true;
        connect(&rig.engine().notifier(), &Notifier::textStreamed, [&] {
            if (++deltas == 1 && cancels)
                rig.session().tasks.spawn(rig.session().cancel());
        });
        QCOMPARE(rig.finish(rig.session().prompt({"Tell a long story."})).reason, EndReason::Cancelled);
        cancels = false;
        const event::End end = rig.finish(rig.session().prompt({"What is the capital of France?"}));
        const event::Assistant response = rig.all<event::Assistant>().last();
        qInfo() << response.text << end.message;
        QVERIFY(response.finish != Finish::Error && !response.text.isEmpty() && deltas > 2);
        QVERIFY(response.usage && response.usage->input > 0 && response.usage->output > 0);
    }

    void runsAnApprovedCall()
    {
        LiveRig rig;
        for (const char *command : {"touch one", "touch two", "touch three"})
            rig.showExample(command);
        const event::End end = rig.finish(rig.session().prompt({"Run: touch four"}));
        QVERIFY2(end.reason != EndReason::Error, qPrintable(end.message));
        if (rig.pending().isEmpty())
            QSKIP("The model made no call");
        QCOMPARE(rig.pending().first().input["command"], "touch four");
        QVERIFY(!rig.workspace.has("four"));
        const event::End after =
            rig.finish(rig.session().resume({{rig.pending().first().id, Decision::Approve}}));
        QVERIFY2(after.reason != EndReason::Error, qPrintable(after.message));
        QVERIFY(rig.workspace.has("four"));
    }

    void recoversFromAnOverflow()
    {
        LiveRig rig;
        QVERIFY_CONTAINS(rig.finish(rig.session().prompt({QString("1 2 ").repeated(600)})).message,
                         "does not fit");
        const event::End end = rig.finish(rig.session().prompt({"Say hello."}));
        QVERIFY2(end.reason != EndReason::Error, qPrintable(end.message));
        QCOMPARE(rig.all<event::Compaction>().size(), 1);
    }
};

QTEST_GUILESS_MAIN(LiveTest)
#include "LiveTest.moc"
