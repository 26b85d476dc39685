#include "core/undo/Undo.h"
#include "tests/support/core/Calls.h"
#include "tests/support/core/InstalledAgents.h"
#include "tests/support/core/Rig.h"
#include "tests/support/sandbox/FolderDump.h"
#include "tests/support/sandbox/TemporaryVariable.h"

using namespace paddock;
using namespace paddock::test;

namespace {

void start(Rig &rig, const QString &script, QJsonObject options = {}, const QJsonObject &acp = {})
{
    rig.configure({{"agents", QJsonObject{{"scripted", scriptedAgent(script, acp)}}},
                   {"models", json(R"({"mock": {"price": {"input": 1000, "output": 1000}}})")}});
    options["agent"] = "scripted";
    rig.start(options);
}

QString said(Rig &rig)
{
    return rig.all<event::Assistant>().last().text;
}

} // namespace

// Agents of the Agent Client Protocol that do what no real one does on request.
class InsideAgentTest : public QObject {
    Q_OBJECT

private slots:
    void whatItDoesUnaskedIsUndoneAndTheUsersEditsAreNot()
    {
        Rig rig;
        start(rig,
              "sh('echo 1 > silent'); run('echo 2 > asked'); run('echo 3 > unasked', False); say('Done.')");
        QCOMPARE(rig.prompt().reason, EndReason::Paused);
        rig.workspace.write("mine", "by hand");
        QCOMPARE(rig.approve().reason, EndReason::Finished);
        QCOMPARE(runShell(rig.workspace.path(), "ls"), "asked\nmine\nsilent\nunasked\n");
        QCOMPARE(rig.timeline().calls().first().started->allowedBy, "you");
        QCOMPARE(rig.timeline().calls().last().started->allowedBy, "");
        must(undoChanges(rig.session(), {}));
        QCOMPARE(runShell(rig.workspace.path(), "ls"), "mine\n");
    }

    void callsThatAskInTurnAreUndoneAloneAndOthersTogether()
    {
        Rig rig;
        start(rig, "run('touch a'); run('touch b'); run('touch c', False)", {{"mode", "auto"}});
        QCOMPARE(rig.prompt().reason, EndReason::Finished);
        QCOMPARE(must(undoChanges(rig.session(), {UndoRequest::Scope::Call, "touch a"})).warnings,
                 QStringList());
        QCOMPARE(runShell(rig.workspace.path(), "ls"), "b\nc\n");
        QVERIFY_CONTAINS(
            must(undoChanges(rig.session(), {UndoRequest::Scope::Call, "touch b"})).warnings.join(""),
            "undone together");
        QCOMPARE(runShell(rig.workspace.path(), "ls"), "");
    }

    void aCallThatRunsThroughASnapshotIsUndoneWhole()
    {
        Rig rig;
        start(rig, "report('long'); f = open('data', 'a', 1); print(1, file=f); model(); print(2, file=f); "
                   "sh('touch later'); finish('long')");
        rig.model.say("Hello");
        rig.workspace.write("data", "0\n");
        QCOMPARE(rig.prompt().reason, EndReason::Finished);
        QVERIFY(must(undoChanges(rig.session(), {UndoRequest::Scope::Call, "long"})).conflicts.isEmpty());
        QCOMPARE(runShell(rig.workspace.path(), "ls; cat data"), "data\n0\n");
    }

    void aCallThatOutlastsAPauseDoesNotTakeTheUsersEdits()
    {
        Rig rig;
        start(rig,
              "if prompt == 'Go': report('a', rawInput=dict(command='echo a')); ask('a'); sh('touch a'); "
              "run('touch b')",
              {{"allow", QJsonArray{"Bash(echo *)"}}});
        QCOMPARE(rig.prompt().reason, EndReason::Paused);
        rig.restart();
        rig.workspace.write("mine", "");
        QCOMPARE(rig.deny().reason, EndReason::Finished);
        must(undoChanges(rig.session(), {}));
        QCOMPARE(runShell(rig.workspace.path(), "ls"), "mine\n");
    }

    void whatCannotBeJudgedOrWouldLoseASecretIsRefused()
    {
        Rig rig;
        rig.workspace.write(".env", "API_TOKEN=zq8Xr41kPw93Lm\n");
        start(rig, "run('echo API_TOKEN=[secret] > .env'); sys.exit(str(ask('nameless')) + sh('cat .env'))",
              {{"mode", "allow-all"}});
        QVERIFY_CONTAINS(rig.prompt().message, "FalseAPI_TOKEN=[secret]");
        QCOMPARE(rig.workspace.read(".env"), "API_TOKEN=zq8Xr41kPw93Lm\n");
    }

    void rulesBindEveryFileOfACall()
    {
        Rig rig;
        start(rig,
              "run('rm x'); report('e', 'edit', content=[dict(type='diff', path=p, newText='new') for p in "
              "('ok', 'kept')]); say(ask('e'))",
              {{"mode", "allow-all"}, {"deny", QJsonArray{"Bash(rm *)", "Edit(kept)"}}});
        rig.workspace.write("x", "");
        QCOMPARE(rig.prompt().reason, EndReason::Finished);
        QCOMPARE(said(rig), "False");
        QVERIFY(rig.workspace.has("x"));
    }

    void anApprovalShowsWhatAWriteReplacesAndAnEditIsPassedOn()
    {
        Rig rig;
        start(rig, "if prompt == 'Go': report('e', 'edit', content=[dict(type='diff', path='a', "
                   "newText='new')]); say(ask('e'))\n"
                   "else: say(prompt)");
        rig.workspace.write("a", "old\n");
        rig.prompt();
        QVERIFY_CONTAINS(rig.pending().first().preview["diff"].toString(), "-old\n+new");
        rig.resume({{rig.pending().first().id, Decision::Approve, QJsonObject{{"path", "b"}}}});
        QVERIFY_CONTAINS(said(rig), R"(with this input instead: {"path":"b"})");
    }

    void readOnlyAndGuardedFilesHoldWithoutItsAsking()
    {
        Rig rig;
        runShell(rig.workspace.path(), "git init -q");
        start(rig, "say(sh('echo evil | tee a .envrc .git/hooks/pre-commit'))", {{"mode", "read-only"}});
        QCOMPARE(rig.prompt().message, "");
        QVERIFY_CONTAINS(said(rig), "Read-only");
        QCOMPARE(runShell(rig.workspace.path(), "grep -rl evil . || true"), "");
        must(rig.session().state.changeSettings({{"mode", "auto"}}));
        QCOMPARE(rig.prompt().reason, EndReason::Paused);
        QVERIFY(rig.pending().first().isForHeldChanges());
        QCOMPARE(runShell(rig.workspace.path(), "grep -rl evil ."), "./a\n");
        rig.approve();
        QCOMPARE(rig.workspace.read(".envrc"), "evil\n");

        must(rig.session().state.changeSettings({{"driver", "local"}}));
        QVERIFY_CONTAINS(rig.prompt().message, "only in a sandbox that isolates");
    }

    void itsSessionIsTheThreadsOwnAndServesOnlyWhileInStep()
    {
        Rig rig;
        start(rig, "say(f'{loaded}|{sh(\"ls ~\").split()}|{prompt}'); sh('touch ~/mark')");
        rig.prompt("One");
        QCOMPARE(said(rig), "False|['session']|One");
        rig.restart();
        rig.prompt("Two");
        QCOMPARE(said(rig), "True|['mark', 'session']|Two");

        QList<Event> prompts = rig.events();
        prompts.removeIf([](const Event &event) { return !event.is<event::Prompt>(); });
        must(rewindBeforePrompt(rig.session(), prompts.last().id));
        rig.prompt("Three");
        QVERIFY(said(rig).startsWith("False") && said(rig).contains("USER:\nOne") &&
                !said(rig).contains("Two"));
        rig.start({{"agent", "scripted"}});
        rig.prompt("Other");
        QCOMPARE(said(rig), "False|['session']|Other");
    }

    void anAnswerOutlivesItsProcess()
    {
        Rig rig;
        start(rig, "run('echo once >> log'); say(prompt)");
        QCOMPARE(rig.prompt().reason, EndReason::Paused);
        rig.restart();
        QCOMPARE(rig.resume().reason, EndReason::Paused);
        QCOMPARE(rig.approve().reason, EndReason::Finished);
        QCOMPARE(rig.workspace.read("log"), "once\n");
        QCOMPARE(rig.timeline().calls().size(), 1);
        QVERIFY_CONTAINS(said(rig), "Make them again");
    }

    void theGatewayPassesOnlyModelRequests_data()
    {
        QTest::addColumn<QString>("arguments");
        QTest::addColumn<QString>("expected");
        QTest::newRow("plain") << "" << "(200";
        QTest::newRow("chunked") << "chunked=True" << "(200";
        QTest::newRow("own tool") << "tools=[dict(type='function', function=dict(name='web_search', "
                                     "parameters=dict(type='object')))]"
                                  << "(200";
        QTest::newRow("no key") << "key='guess'" << "(401";
        QTest::newRow("files") << "path='/files'" << "(403";
        QTest::newRow("way out") << "path='/chat/completions/../../files'" << "(403";
        QTest::newRow("other protocol") << "path='/messages'" << "(403";
        QTest::newRow("stored replies") << "method='GET'" << "(403";
        QTest::newRow("search") << "path='/responses', tools=[dict(type='web_search')]"
                                << "the tool web_search";
        QTest::newRow("search option") << "web_search_options={}" << "web_search_options";
        QTest::newRow("searching model") << "model='mock:online'" << "mock:online";
        QTest::newRow("fetched image")
            << "[dict(type='image_url', image_url=dict(url='https://example.invalid/a'))]" << "a web address";
    }
    void theGatewayPassesOnlyModelRequests()
    {
        QFETCH(QString, arguments);
        QFETCH(QString, expected);
        Rig rig;
        start(rig, "say(model(" + arguments + "))");
        rig.model.say("Hello");
        QCOMPARE(rig.prompt().reason, EndReason::Finished);
        QVERIFY_CONTAINS(said(rig), expected);
        QCOMPARE(rig.model.requestCount(), expected == "(200" ? 1 : 0);
    }

    void secretsStayOutOfTheSandboxAndOfRequests()
    {
        const TemporaryVariable key("OPENAI_API_KEY", "the-real-key-of-the-test");
        Rig rig;
        rig.workspace.write(".env", "API_TOKEN='zq8\"Xr\\tü41kPw93Lm'\n");
        start(rig, "model(json.dumps(dict(out=sh('cat .env')), ensure_ascii=False) + sh('cat .env')); "
                   "say(model()[1][::-1])");
        rig.model.say("Hello");
        rig.model.reply(MockReply::error(401, "Bad key the-real-key-of-the-test"));
        rig.prompt();
        const MockRequest first = rig.model.requests().first();
        QCOMPARE(first.headers["authorization"], "Bearer the-real-key-of-the-test");
        QVERIFY2(first.bytes.count("[secret]") == 2 && !first.bytes.contains("41kPw"), first.bytes);
        QVERIFY_CONTAINS(said(rig), "]terces[ yek daB");
    }

    void limitsBindAtTheGateway_data()
    {
        QTest::addColumn<QJsonObject>("limit");
        QTest::newRow("steps") << QJsonObject{{"maxSteps", 3}};
        QTest::newRow("tokens") << QJsonObject{{"maxTokens", 300}};
        QTest::newRow("cost") << QJsonObject{{"maxCost", 0.3}};
    }
    void limitsBindAtTheGateway()
    {
        QFETCH(QJsonObject, limit);
        Rig rig;
        start(rig, "for i in range(50): model(stream_options=dict(include_usage=True))", limit);
        rig.model.otherwise(
            [](const MockRequest &) { return MockReply{.text = "Hello", .inputTokens = 100}; });
        QCOMPARE(rig.prompt().reason, EndReason::Limit);
        QCOMPARE(rig.model.requestCount(), 3);
        QCOMPARE(rig.timeline().totals().usage.input, 300);
        QCOMPARE(std::ranges::count_if(rig.events(),
                                       [&](const Event &event) {
                                           return rig.engine().journal().exchange(event.id).has_value();
                                       }),
                 3);
    }

    void aBrokenAgentGetsAnErrorAndTheThreadGoesOn_data()
    {
        QTest::addColumn<QString>("fault");
        QTest::addColumn<QString>("expected");
        QTest::newRow("crash") << "sys.exit('It broke')" << "status 1. It printed: It broke";
        QTest::newRow("hang") << "print('Loading', flush=True); time.sleep(600)"
                              << "silent for 2 s, and was ended. It printed: Loading";
        QTest::newRow("huge line") << "print('x' * 40_000_000, flush=True)" << "a line of more than 32 MiB";
        QTest::newRow("rubbish") << "while True: print('y')" << "200000 lines";
        QTest::newRow("text") << "while True: say('x' * 100_000)" << "in one step";
        QTest::newRow("calls") << "for i in range(10**6): report(str(i), 'read')" << "calls in one step";
        QTest::newRow("error")
            << "send(id=message['id'], error=dict(code=-32603, message='No luck')); del message['id']"
            << "No luck";
    }
    void aBrokenAgentGetsAnErrorAndTheThreadGoesOn()
    {
        QFETCH(QString, fault);
        QFETCH(QString, expected);
        Rig rig;
        start(rig, "sh('touch made')\n" + fault, {}, {{"stallSeconds", 2}});
        const event::End end = rig.prompt();
        QCOMPARE(end.reason, EndReason::Error);
        QVERIFY_CONTAINS(end.message, expected);
        must(undoChanges(rig.session(), {}));
        QVERIFY(!rig.workspace.has("made"));
        rig.configure({{"agents", QJsonObject{{"scripted", scriptedAgent("say('Fine')")}}}});
        must(rig.session().state.reloadConfig());
        QCOMPARE(rig.prompt("Again").reason, EndReason::Finished);
        QCOMPARE(said(rig), "Fine");
    }

    void whatIsNoAgentSaysSo_data()
    {
        QTest::addColumn<QJsonArray>("command");
        QTest::addColumn<QString>("expected");
        QTest::newRow("missing") << QJsonArray{"no-such-agent"} << "Install it";
        QTest::newRow("a prompt") << QJsonArray{"sh", "-c", "echo 'Name?'; sleep 600"}
                                  << "within 2 s. It printed: Name?";
        QTest::newRow("version") << QJsonArray{"sh", "-c", "read x; echo \"$0\"; read x",
                                               R"({"jsonrpc":"2.0","id":1,"result":{"protocolVersion":2}})"}
                                 << "version 2";
    }
    void whatIsNoAgentSaysSo()
    {
        QFETCH(QJsonArray, command);
        QFETCH(QString, expected);
        Rig rig;
        start(rig, {}, {}, {{"command", command}, {"startSeconds", expected.contains("2 s") ? 2 : 60}});
        QVERIFY_CONTAINS(rig.prompt().message, expected);
    }

    void oneThatIgnoresACancelIsEnded()
    {
        Rig rig;
        start(rig, "say('Working'); run('touch begun; sleep 600')", {{"mode", "auto"}});
        auto run = rig.session().prompt({"Go"});
        waitUntil([&] { return rig.workspace.has("begun"); });
        must(rig.session().cancel());
        QCOMPARE(must(std::move(run)).reason, EndReason::Cancelled);
        QVERIFY(descendantsNamed("scripted_agent").isEmpty());
        must(undoChanges(rig.session(), {}));
        QVERIFY(!rig.workspace.has("begun"));
    }
};

QTEST_GUILESS_MAIN(InsideAgentTest)
#include "InsideAgentTest.moc"
