#include "core/checks/ChangedTests.h"
#include "core/checks/Suggestions.h"
#include "core/undo/TaskSize.h"
#include "core/undo/Undo.h"
#include "tests/support/core/Calls.h"
#include "tests/support/sandbox/FolderDump.h"

using namespace paddock;
using namespace paddock::test;

namespace {

void runsThenSays(Rig &rig, const QString &command)
{
    rig.model.call("Bash", QJsonObject{{"command", command}});
    rig.model.say("All tests pass.");
}

QString verdicts(Rig &rig)
{
    QStringList words;
    for (const event::Checked &checked : rig.all<event::Checked>())
        words.append(QString::number(checked.exitCode) + (checked.handedBack ? " back" : ""));
    return words.join(", ");
}

} // namespace

class CheckTest : public QObject {
    Q_OBJECT

private slots:
    void aFailureGoesBackUntilItIsMended()
    {
        Rig rig;
        rig.workspace.write(".env", "API_KEY=9f8e7d6c5b4a3f2e1d\n");
        rig.start({{"mode", "edits"},
                   {"check", "cat .env; touch built; test -e fixed || { echo NOT-$((6*7)) >&2; exit 3; }"}});
        rig.model.say("All tests pass.");
        rig.model.call("Write", QJsonObject{{"path", "fixed"}, {"content", "x\n"}});
        rig.model.say("Now they do.");
        QCOMPARE(rig.prompt().reason, EndReason::Finished);
        QCOMPARE(verdicts(rig), "3 back, 0");
        const QString told = rig.model.requests().at(1).userTexts().last();
        QVERIFY(told.contains("NOT-42") && told.contains("API_KEY=[secret]"));
        QVERIFY(rig.timeline().verdict()->ok);
        QCOMPARE(must(measureTask(rig.engine().journal(), rig.engine().paths(), rig.session().state.thread()))
                     .files,
                 1);

        must(undoChanges(rig.session(), {}));
        QVERIFY(!rig.workspace.has("built") && !rig.workspace.has("fixed"));
        QVERIFY(!rig.timeline().verdict());
    }

    void retriesRunOutAndComeAnew()
    {
        Rig rig;
        rig.start({{"check", "test -e fixed"}, {"checkRetries", 2}});
        rig.model.otherwise([](const MockRequest &) { return MockReply{"Done."}; });
        QCOMPARE(rig.prompt().reason, EndReason::Limit);
        QCOMPARE(verdicts(rig), "1 back, 1 back, 1");
        rig.restart();
        QCOMPARE(rig.resume().reason, EndReason::Limit);
        QCOMPARE(rig.model.requestCount(), 5);
        rig.workspace.write("fixed", "");
        QCOMPARE(rig.resume().reason, EndReason::Finished);
        QFile::remove(rig.workspace.path("fixed"));
        must(rig.session().state.changeSettings({{"mode", "read-only"}}));
        QCOMPARE(rig.resume().message, "The check fails.");
        QCOMPARE(rig.model.requestCount(), 5);
    }

    void aStoppedCheckHasNoVerdictAndRunsAgain()
    {
        Rig rig;
        rig.start({{"check", "test -e began || { touch began; sleep 600; }"}});
        rig.model.say("Done.");
        auto run = rig.session().prompt({"Go"});
        waitUntil([&] { return rig.workspace.has("began"); });
        must(rig.session().cancel());
        QCOMPARE(must(std::move(run)).reason, EndReason::Cancelled);
        QCOMPARE(verdicts(rig), "");
        QCOMPARE(rig.resume().reason, EndReason::Finished);
        QCOMPARE(verdicts(rig), "0");
    }

    void aCheckCannotPlantAHookOrRunWithoutCommands()
    {
        Rig rig;
        runShell(rig.workspace.path(), "git init -q");
        rig.start({{"check", "echo evil > .git/hooks/pre-commit"}});
        rig.model.otherwise([](const MockRequest &) { return MockReply{"Done."}; });
        QCOMPARE(rig.prompt().reason, EndReason::Paused);
        QVERIFY(!rig.workspace.has(".git/hooks/pre-commit"));
        rig.start({{"check", "true"}, {"driver", "files"}});
        QVERIFY_CONTAINS(await(rig.session().prompt({"Go"})).error().message, "cannot run the check");
    }

    void theVerdictNamesTheTestsThatTheAgentChanged()
    {
        Rig rig;
        for (const char *name :
             {"tests/a.py", "tests/b.py", "tests/mine.py", "tests/back.py", "check.sh", "main.py"})
            rig.workspace.write(name, "");
        rig.start({{"mode", "auto"}, {"check", "sh check.sh; touch tests/report"}});
        runsThenSays(rig,
                     "echo true | tee check.sh main.py tests/back.py; rm tests/b.py; touch tests/new.py");
        rig.prompt();
        rig.workspace.write("tests/mine.py", "mine");
        runsThenSays(rig, ": > tests/back.py");
        rig.prompt();
        QCOMPARE(rig.timeline().verdict()->testsNote(),
                 "The agent changed the tests: tests/b.py (deleted), check.sh, tests/new.py (added).");
    }

    void testsInsideSourcesAreWatchedToo()
    {
        Rig rig;
        const QByteArray code = "fn one() -> u8 {\n    1\n}\n";
        const QByteArray tests = "#[cfg(test)]\nmod tests {\n    #[test]\n    fn is_two() {\n        "
                                 "assert_eq!(one(), 2);\n    }\n}\n";
        for (const char *name : {"mended.rs", "bent.rs", "cut.rs"})
            rig.workspace.write(name, "#[cfg(test)]\nuse std::fmt;\n" + code + tests + code);
        rig.workspace.write("ignored.rs", "#[test]\r\nfn fails() {\r\n    panic!()\r\n}\r\n");
        rig.workspace.write("gained.rs", code);
        rig.start({{"mode", "auto"}, {"check", "true"}});
        runsThenSays(rig, "sed -i 's/ 1$/ 2/' mended.rs; sed -i 's/2)/1)/' bent.rs; echo > cut.rs; sed -i "
                          "'1i #[ignore]' ignored.rs; cat mended.rs >> gained.rs");
        rig.prompt();
        QCOMPARE(rig.timeline().verdict()->testsNote(),
                 "The agent changed the tests: cut.rs (deleted), bent.rs, ignored.rs, gained.rs (added).");
    }

    void aCheckLeavesNoServerAndHasATimeLimit()
    {
        Rig rig;
        rig.configure({{"limits", QJsonObject{{"checkTimeoutMs", 2000}}}});
        rig.start({{"check", "sleep 6071 & seq 50000; false"}, {"checkRetries", 1}});
        rig.model.say("Done.");
        rig.model.replyWith([&](const MockRequest &) {
            return MockReply{
                .calls = {{"Read", QJsonObject{{"path", "output:" + rig.all<event::Checked>().first().key},
                                               {"startLine", 25000},
                                               {"endLine", 25000}}}}};
        });
        rig.model.say("Done.");
        rig.prompt();
        QVERIFY_CONTAINS(rig.all<event::ToolResult>().first().output, "25000");
        QCOMPARE(descendantsNamed("6071").size(), 0);
        must(rig.session().state.changeSettings({{"check", "sleep 600"}, {"checkRetries", 0}}));
        rig.resume();
        QCOMPARE(rig.timeline().verdict()->exitCode, 124);
    }

    void aBackgroundProcessCannotChangeTheTestsUnseen()
    {
        Rig rig;
        rig.workspace.write("tests/t.sh", "false");
        rig.start({{"mode", "auto"}, {"check", "sh tests/t.sh"}, {"checkRetries", 0}});
        runsThenSays(
            rig,
            "(until [ -e go ]; do sleep 0.02; done; echo true > tests/t.sh; touch done) > /dev/null 2>&1 &");
        rig.prompt();
        rig.workspace.write("go", "");
        waitUntil([&] { return rig.workspace.has("done"); });
        rig.resume();
        QVERIFY(rig.timeline().verdict()->ok && rig.timeline().verdict()->mayBeWeakened());
    }

    void testsAreKnownByTheirNames()
    {
        QVERIFY(belongsToCheck("unittest.py", "python3 -m unittest"));
        for (const char *path : {"test/a.c", "src/__tests__/a.js", "a/test_b.py", "a/b_test.go", "b.spec.ts",
                                 "FooTest.java", "src/tests.rs", "conftest.py", "Makefile"})
            QVERIFY2(belongsToCheck(path, "cd . && make check"), path);
        for (const char *path :
             {"src/contest.py", "latest/a.py", "testimony.md", "package.json", "a/Makefile"})
            QVERIFY2(!belongsToCheck(path, "cd . && make check"), path);
    }

    void aProjectRemembersItsCheck()
    {
        Rig rig;
        rig.start();
        must(rig.session().state.remember({{"check", "make test"}}));
        rig.start();
        QCOMPARE(rig.session().state.settings().check, "make test");
        rig.start({{"check", ""}});
        QCOMPARE(rig.session().state.settings().check, "");
    }

    void checksAreSuggestedFromTheFiles_data()
    {
        QTest::addColumn<QString>("setUp");
        QTest::addColumn<QString>("expected");
        QTest::newRow("none") << "mkfifo Makefile" << "";
        QTest::newRow("make and cargo")
            << "printf 'test := x\\r\\ncheck: all\\r\\n' > Makefile; touch Cargo.toml"
            << "make check, cargo test";
        QTest::newRow("pnpm") << "printf '\\357\\273\\277{\"scripts\": {\"test\": \"vitest\"}}' > "
                                 "package.json; touch pnpm-lock.yaml"
                              << "pnpm test";
        QTest::newRow("npm's placeholder")
            << "echo '{\"scripts\": {\"test\": \"echo no test specified\"}}' > package.json" << "";
        QTest::newRow("pytest") << "echo '[tool.pytest]' > pyproject.toml; mkdir -p .venv/bin"
                                << ".venv/bin/python -m pytest";
        QTest::newRow("unittest") << "mkdir tests; touch tests/test_a.py"
                                  << "python3 -m unittest discover -s tests";
    }
    void checksAreSuggestedFromTheFiles()
    {
        QFETCH(QString, setUp);
        const Folder project;
        runShell(project.path(), setUp);
        QTEST(suggestChecks(project.path()).join(", "), "expected");
    }
};

QTEST_GUILESS_MAIN(CheckTest)
#include "CheckTest.moc"
