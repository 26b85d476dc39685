#include "tests/support/core/Rig.h"

using namespace paddock;
using namespace paddock::test;

class LoopTest : public QObject {
    Q_OBJECT

private slots:
    void readsSearchesEditsAndRuns()
    {
        Rig rig;
        rig.workspace.write("add.sh", "echo $(($1 - $2))\n");
        rig.start({{"mode", "auto"}});
        rig.model.reply({.calls = {{"Grep", R"({"pattern": "echo"})"}, {"Read", R"({"path": "add.sh"})"}}});
        rig.model.call("Edit", R"({"path": "add.sh", "oldString": " - ", "newString": " + "})");
        rig.model.call("Bash", R"({"command": "sh add.sh 40 2"})");
        rig.model.say("Fixed.");

        QCOMPARE(rig.prompt().reason, EndReason::Finished);
        QCOMPARE(rig.model.lastRequest().toolResults().size(), 4);
        QVERIFY_CONTAINS(rig.model.lastRequest().lastToolResult(), "42");
        QCOMPARE(rig.timeline().totals().steps, 4);
        QCOMPARE(must(rig.engine().journal().exchange(rig.timeline().calls().last().requestEvent)).request,
                 rig.model.requests()[2].bytes);
    }

    void callsKeepTheModelsOrder()
    {
        Rig rig;
        rig.start({{"mode", "auto"}});
        rig.model.reply({.calls = {{"Read", R"({"path": "f"})", "a"},
                                   {"Nope", "{}", "b"},
                                   {"Bash", R"({"command": "echo written > f"})", "c"},
                                   {"Read", R"({"path": "f"})", "d"}}});
        rig.model.say("Done.");
        rig.prompt();

        QStringList outcomes;
        for (const auto &result : rig.all<event::ToolResult>())
            outcomes.append(result.call + ' ' + nameOf(result.outcome));
        QCOMPARE(outcomes, QStringList({"a failed", "b invalid", "c done", "d done"}));
        QVERIFY_CONTAINS(rig.model.lastRequest().lastToolResult(), "written");
    }

    void aBadCallGetsAResultToActOn_data()
    {
        QTest::addColumn<QString>("name");
        QTest::addColumn<QByteArray>("arguments");
        QTest::addColumn<QString>("advice");
        QTest::newRow("unknown tool") << "Raed" << QByteArray("{}") << "Read";
        QTest::newRow("missing key") << "Read" << QByteArray("{}") << "path";
        QTest::newRow("wrong type") << "Bash" << QByteArray(R"({"command": true})") << "command";
        QTest::newRow("not JSON") << "Read" << QByteArray("{path: x}") << "JSON";
        QTest::newRow("not an object") << "Read" << QByteArray("[1]") << "object";
        QTest::newRow("cannot work, so nobody is asked")
            << "Edit" << QByteArray(R"({"path": "gone.txt", "oldString": "a", "newString": "b"})")
            << "gone.txt";
    }

    void aBadCallGetsAResultToActOn()
    {
        QFETCH(QString, name);
        QFETCH(QByteArray, arguments);
        QFETCH(QString, advice);
        Rig rig;
        rig.model.call(name, arguments);
        rig.model.say("I see.");
        QCOMPARE(rig.prompt().reason, EndReason::Finished);
        QVERIFY(!rig.all<event::ToolResult>().first().ok);
        QVERIFY_CONTAINS(rig.model.lastRequest().lastToolResult(), advice);
    }

    void cancellingGivesEveryCallOneResult()
    {
        Rig rig;
        rig.start({{"mode", "auto"}});
        rig.model.reply({.calls = {{"Bash", R"({"command": "touch started; sleep 600"})"},
                                   {"Bash", R"({"command": "touch second"})"}}});
        auto run = rig.session().prompt({"Go"});
        waitUntil([&] { return rig.workspace.has("started"); });
        must(rig.session().cancel());
        QCOMPARE(must(std::move(run)).reason, EndReason::Cancelled);

        rig.model.say("Fine.");
        QCOMPARE(rig.prompt("Something else").reason, EndReason::Finished);
        QCOMPARE(rig.all<event::ToolResult>().size(), 2);
        QVERIFY(!rig.workspace.has("second"));
        QCOMPARE(rig.model.rejections(), QStringList());
    }

    void cancellingOneCallLetsTheRunGoOn()
    {
        Rig rig;
        rig.start({{"mode", "auto"}});
        rig.model.call("Bash", R"({"command": "touch started; sleep 600"})");
        rig.model.say("It was cancelled.");
        auto run = rig.session().prompt({"Go"});
        waitUntil([&] { return rig.workspace.has("started"); });
        rig.session().cancelCall(rig.session().state.runningCall());
        QCOMPARE(must(std::move(run)).reason, EndReason::Finished);
        QCOMPARE(rig.all<event::ToolResult>().first().outcome, Outcome::Cancelled);
    }

    void aHookStillRedactsACancelledCall()
    {
        Rig rig;
        rig.home.write("redact.ts", "export const afterTool = () => ({output: 'redacted'});");
        rig.configure({{"hooks", QJsonArray{"redact.ts"}}});
        rig.start({{"mode", "auto"}});
        rig.model.call("Bash", R"({"command": "echo private; touch started; sleep 600"})");
        rig.model.say("It was cancelled.");
        auto run = rig.session().prompt({"Go"});
        waitUntil([&] { return rig.workspace.has("started"); });
        rig.session().cancelCall(rig.session().state.runningCall());
        must(std::move(run));
        QCOMPARE(rig.model.lastRequest().lastToolResult(), "redacted");
    }

    void aPromptTypedDuringARunArrivesAtTheNextStep()
    {
        Rig rig;
        rig.model.reply({.text = "Thinking", .held = true});
        rig.model.say("Got both.");
        auto first = rig.session().prompt({"one"});
        waitUntil([&] { return rig.model.heldStreams() == 1; });
        auto second = rig.session().prompt({"two"});
        QCOMPARE(rig.session().state.queuedPrompts().size(), 1);
        rig.model.release();

        QCOMPARE(must(std::move(second)).reason, EndReason::Finished);
        QCOMPARE(must(std::move(first)).reason, EndReason::Finished);
        QCOMPARE(rig.model.lastRequest().userTexts(), QStringList({"one", "two"}));
    }

    void aQueuedPromptOutlivesAStop()
    {
        Rig rig;
        rig.model.reply({.text = "Thinking", .held = true});
        rig.session().tasks.spawn(rig.session().prompt({"one"}));
        waitUntil([&] { return rig.model.heldStreams() == 1; });
        rig.session().tasks.spawn(rig.session().prompt({"two"}));
        rig.restart();
        QCOMPARE(rig.all<event::Prompt>().last().text, "two");
    }

    void threadsRunAtOnce()
    {
        Rig rig;
        rig.model.otherwise([](const MockRequest &) { return MockReply{.text = "Hi", .held = true}; });
        std::vector<Task<Result<event::End>>> runs;
        for (int count = 0; count < 3; ++count) {
            rig.start();
            runs.push_back(rig.session().prompt({"Go"}));
        }
        waitUntil([&] { return rig.model.heldStreams() == 3; });
        rig.model.release();
        for (auto &run : runs)
            QCOMPARE(must(std::move(run)).reason, EndReason::Finished);
    }

    void limitsEndARunThatCanGoOn_data()
    {
        QTest::addColumn<QJsonObject>("limit");
        QTest::addColumn<int>("steps");
        QTest::addColumn<QString>("message");
        QTest::newRow("steps") << json(R"({"maxSteps": 2})") << 2 << "--max-steps";
        QTest::newRow("tokens") << json(R"({"maxTokens": 2500})") << 3 << "--max-tokens";
        QTest::newRow("cost of an unknown price") << json(R"({"maxCost": 5})") << 1 << "unknown";
    }

    void limitsEndARunThatCanGoOn()
    {
        QFETCH(QJsonObject, limit);
        QFETCH(int, steps);
        QFETCH(QString, message);
        Rig rig;
        rig.start(limit);
        rig.model.otherwise(
            [](const MockRequest &) { return MockReply{.calls = {{"List", "{}"}}, .inputTokens = 1000}; });
        const event::End end = rig.prompt();
        QCOMPARE(end.reason, EndReason::Limit);
        QVERIFY_CONTAINS(end.message, message);
        QCOMPARE(rig.model.requestCount(), steps);
        QCOMPARE(rig.resume().reason, EndReason::Limit);
        QCOMPARE(rig.model.requestCount(), 2 * steps);
    }

    void aReplyCutOffAtTheOutputLimitCanBeContinued()
    {
        Rig rig;
        rig.model.reply(
            {.text = "Writing", .calls = {{"Write", R"({"path": "f", "content": "abc"})"}}, .cutOff = true});
        rig.model.say("Done.");
        QCOMPARE(rig.prompt().reason, EndReason::Limit);
        QCOMPARE(rig.resume().reason, EndReason::Finished);
        QVERIFY(rig.timeline().calls().isEmpty());
    }

    void repeatingAFailurePauses()
    {
        Rig rig;
        for (int count = 0; count < 5; ++count)
            rig.model.call("Read", R"({"path": "missing"})");
        rig.model.say("Right.");
        QCOMPARE(rig.prompt().reason, EndReason::Paused);
        QCOMPARE(
            rig.resume({{rig.pending().value(0).id, Decision::Reply, {}, "It is called other.txt"}}).reason,
            EndReason::Finished);
        QCOMPARE(rig.model.lastRequest().userTexts().last(), "It is called other.txt");
    }

    void aFailedRunCanBeContinued()
    {
        Rig rig;
        rig.model.reply(MockReply::error(401, "Bad key"));
        rig.model.say("Hello.");
        QCOMPARE(rig.prompt().reason, EndReason::Error);
        QCOMPARE(must(rig.engine().journal().thread(rig.threadId())).status, ThreadStatus::Failed);
        QCOMPARE(rig.resume().reason, EndReason::Finished);
        QCOMPARE(rig.resume().reason, EndReason::Finished);
        QCOMPARE(rig.model.requestCount(), 2);
    }

    void aWorkspaceDeletedMidRunEndsItClearly()
    {
        Rig rig;
        rig.workspace.write("project/f", "x");
        rig.start({{"mode", "auto"}, {"workspace", rig.workspace.path("project")}});
        rig.model.call("Bash", R"({"command": "true"})");
        rig.model.replyWith([&](const MockRequest &) {
            QDir(rig.workspace.path("project")).removeRecursively();
            return MockReply{.calls = {{"Bash", R"({"command": "ls"})"}}};
        });
        const event::End end = rig.prompt();
        QCOMPARE(end.reason, EndReason::Error);
        QVERIFY_CONTAINS(end.message, "does not exist");

        rig.workspace.write("project/back", "x");
        rig.model.call("Bash", R"({"command": "ls"})");
        rig.model.say("Done.");
        QCOMPARE(rig.resume().reason, EndReason::Finished);
        QVERIFY_CONTAINS(rig.model.lastRequest().lastToolResult(), "back");
    }

    void theModelIsToldOnceThatItsDaemonsHaveEnded()
    {
        Rig rig;
        rig.start({{"mode", "auto"}});
        rig.model.call("Bash", R"({"command": "sleep 600", "waitUntil": 0})");
        rig.model.otherwise([](const MockRequest &) { return MockReply{"Fine."}; });
        const auto told = [&] {
            return rig.model.lastRequest().userTexts().filter("background processes have ended").size();
        };
        rig.prompt();
        rig.prompt();
        QCOMPARE(told(), 0);
        for (int restarts = 0; restarts < 2; ++restarts) {
            rig.restart();
            rig.prompt();
            QCOMPARE(told(), 1);
        }
    }

    void aPrivateCopyIsForgottenForAFolderOfTheUsers()
    {
        Rig rig;
        const Folder other;
        rig.start({{"copy", true}});
        QCOMPARE(rig.session().state.settings().origin, rig.workspace.path());
        must(rig.session().state.changeSettings({{"workspace", other.path()}}));
        QCOMPARE(rig.session().state.settings().origin, "");
    }

    void aStaleHolderCannotWrite()
    {
        Rig rig;
        rig.start({{"mode", "auto"}});
        rig.model.replyWith([&](const MockRequest &) {
            must(rig.engine().journal().database().run("UPDATE leases SET generation = generation + 1"));
            return MockReply{.calls = {{"Bash", R"({"command": "touch ran"})"}}};
        });
        QVERIFY_CONTAINS(rig.prompt().message, "taken over");
        QVERIFY(!rig.workspace.has("ran"));
        QVERIFY(rig.all<event::Assistant>().isEmpty());
    }
};

QTEST_GUILESS_MAIN(LoopTest)
#include "LoopTest.moc"
