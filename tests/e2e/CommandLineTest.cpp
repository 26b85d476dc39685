#include "base/System.h"
#include "tests/support/core/Cli.h"

#include <QDirIterator>
#include <QStringEncoder>
#include <csignal>

using namespace paddock;
using namespace paddock::test;

class CommandLineTest : public QObject {
    Q_OBJECT

    static QStringList typesOf(const CliResult &result)
    {
        QStringList types;
        for (const QJsonObject &line : result.lines()) {
            if (const QString type = line["type"].toString();
                type != "snapshot" && type != "call_started" && type != "answer")
                types.append(type);
        }
        return types;
    }

private slots:
    void pausesResumesAndShows()
    {
        Cli paddock;
        paddock.model.reply(
            {.text = "Writing.", .calls = {{"Write", R"({"path": "f", "content": "[a, b]"})", "call_1"}}});
        paddock.model.say("Done.");
        const CliResult paused = paddock.run({}, "[one, two]");
        QCOMPARE(paused.status, 3);
        QCOMPARE(typesOf(paused), QStringList({"thread", "prompt", "assistant", "interrupt", "end"}));
        QCOMPARE(paused.lines().first()["workspace"].toString(), paddock.workspace.path());
        QCOMPARE(paused.lines("prompt").first()["text"].toString(), "[one, two]");
        QCOMPARE(paused.lines("assistant").first()["tool_calls"].toArray(),
                 QJsonArray{json(
                     R"({"id": "call_1", "name": "Write", "input": {"path": "f", "content": "[a, b]"}})")});
        QCOMPARE(paddock({"resume", paused.thread(), "--json"}).interrupt(), paused.interrupt());

        const CliResult done = paddock({"resume", paused.thread(), "--json", "--approve", paused.interrupt(),
                                        "--input", R"({"path": "f", "content": "edited"})"});
        QCOMPARE(done.status, 0);
        QCOMPARE(typesOf(done), QStringList({"thread", "tool_result", "assistant", "end"}));
        QCOMPARE(done.lines("tool_result").first()["call"].toString(), "call_1");
        QVERIFY(!done.lines("tool_result").first().contains("parent"));
        QCOMPARE(paddock.workspace.read("f"), "edited");

        QCOMPARE(paddock({"show", paused.thread(), "--json"}).lines("assistant").size(), 2);
        QVERIFY_CONTAINS(paddock({"threads"}).out, "[one, two]");
        QCOMPARE(paddock({"search", "edited", "--json"}).lines("match").value(0)["thread"].toString(),
                 paused.thread());
        QCOMPARE(paddock({"rename", paused.thread(), "Renamed"}).status, 0);
        QCOMPARE(paddock({"threads", "--json"}).lines().value(0)["title"].toString(), "Renamed");
        QCOMPARE(paddock({"delete", paused.thread()}).status, 0);
        QCOMPARE(paddock({"threads", "--json"}).out, "");
    }

    void answersKeepTheirOwnDetails()
    {
        Cli paddock;
        paddock.model.reply({.calls = {{"Ask", R"({"question": "A?"})"},
                                       {"Ask", R"({"question": "B?"})"},
                                       {"Bash", R"({"command": "ls"})"}}});
        paddock.model.say("Done.");
        const CliResult paused = paddock.run();
        const auto id = [&](int index) { return paused.lines("interrupt").value(index)["id"].toString(); };
        QCOMPARE(paddock({"resume", paused.thread(), "--answer", id(0), "-first", "--deny", id(2), "--reason",
                          "not now", "--answer", id(1), "second"})
                     .status,
                 0);
        const QStringList results = paddock.model.lastRequest().toolResults();
        QCOMPARE(results.first(2), QStringList({"-first", "second"}));
        QVERIFY_CONTAINS(results.last(), "not now");
    }

    void aThreadRemembersItsOptions()
    {
        Cli paddock;
        paddock.model.otherwise([](const MockRequest &) { return MockReply{.calls = {{"List", "{}"}}}; });
        const CliResult first = paddock.run({"--tools", "List, Read", "--max-steps", "2"});
        QCOMPARE(first.status, 4);
        QCOMPARE(paddock({"run", "--thread", first.thread(), "More"}).status, 4);
        QCOMPARE(paddock.model.requestCount(), 4);
        QCOMPARE(paddock.model.lastRequest().toolNames().size(), 2);
    }

    void aThreadOutlivesItsExtraConfiguration()
    {
        Cli paddock;
        paddock.home.write("extra.json", R"({"mode": "auto", "snapshots": {"leaveOut": ["big"]}})");
        paddock.workspace.write("big/kept", "x");
        paddock.model.call("Bash", R"({"command": "touch made"})");
        paddock.model.otherwise([](const MockRequest &) { return MockReply{"Done."}; });
        const CliResult first = paddock.run({"--config", paddock.home.path("extra.json")});
        const QString thread = first.thread();
        // A mistake is not remembered.
        QCOMPARE(paddock({"resume", thread, "--config", "mistyped.json"}).status, 2);
        QCOMPARE(paddock({"resume", thread, "--provider", "mistyped"}).status, 2);
        QCOMPARE(paddock({"run", "--thread", thread, "More"}).status, 0);

        paddock.home.write("extra.json", "{broken");
        QVERIFY_CONTAINS(paddock({"run", "--thread", thread, "More"}).err, "--no-config");
        QCOMPARE(paddock({"restore", thread, first.lines("snapshot").value(0)["id"].toString()}).status, 0);
        QVERIFY(!paddock.workspace.has("made") && paddock.workspace.has("big/kept"));
        QCOMPARE(paddock({"run", "--thread", thread, "--no-config", "More"}).status, 0);
        QCOMPARE(paddock.model.requestCount(), 4);
    }

    void aPromptIsReadFromStandardInput()
    {
        Cli paddock;
        paddock.model.say("Done.");
        paddock.home.write("prompt", QStringEncoder(QStringEncoder::Utf16LE,
                                                    QStringEncoder::Flag::WriteBom)(QString("čaj\r\nnow")));
        QProcess process;
        process.setProcessEnvironment(paddock.environment);
        process.setStandardInputFile(paddock.home.path("prompt"));
        process.start(programPath("paddock"),
                      paddock.runArguments({"--workspace", paddock.workspace.path()}, "-"));
        QCOMPARE(Cli::finish(process).lines("prompt").value(0)["text"], "čaj\nnow");

        paddock.home.write("prompt", "caf\xe9");
        process.start();
        QVERIFY_CONTAINS(Cli::finish(process).err, "UTF-8");
        QCOMPARE(paddock.model.requests().size(), 1);
    }

    void theLogSaysWhatHappenedAndNothingPrivate()
    {
        Cli paddock;
        paddock.model.call("Bash", QJsonObject{{"command", "echo walrus"}});
        paddock.model.otherwise([](const MockRequest &) { return MockReply{"A walrus."}; });
        paddock.environment.insert("QT_LOGGING_RULES", "paddock.*=true");
        const QString log = paddock.run({"--mode", "auto"}, "Say walrus").err;
        for (const char *line : {"paddock.net: POST", "bwrap started", "tool_result", "run ended: finished"})
            QVERIFY_CONTAINS(log, line);
        QVERIFY(!log.contains("walrus"));
        paddock.environment.remove("QT_LOGGING_RULES");
        QCOMPARE(paddock.run().err, "");
    }

    void anApprovalShowsAllOfItsInput()
    {
        Cli paddock;
        paddock.home.write("config.json", R"({"customTools": {"Post": {"description": "d", "command": "true",
            "input": {"type": "object", "properties": {"question": {"type": "string"}}}}}})");
        paddock.model.call("Post", QJsonObject{{"question", "Say yes" + QString(QChar(0x200b))}});
        const QString shown = paddock({"show", paddock.run().thread()}).out;
        QVERIFY_CONTAINS(shown, "Post needs approval");
        QVERIFY_CONTAINS(shown, "Say yes\\u200b");
    }

    void scopesOwnTheirWorkspaces()
    {
        Cli paddock;
        paddock.model.otherwise([](const MockRequest &) { return MockReply{"Hi"}; });
        const auto folder = [&](const QStringList &options) {
            return paddock.run(options).lines().value(0)["workspace"].toString();
        };
        QCOMPARE(folder({"--scope", "actor", "--actor", "a/b"}), folder({"--actor", "a/b"}));
        QVERIFY(folder({"--actor", "a/b"}) != folder({"--actor", "a_b"}));
        QCOMPARE(folder({"--scope", "installation"}), folder({"--scope", "installation"}));
        QVERIFY(folder({"--scope", "thread"}) != folder({"--scope", "thread"}));
    }

    void mistakesAreNamed_data()
    {
        QTest::addColumn<QStringList>("arguments");
        QTest::addColumn<int>("status");
        QTest::addColumn<QString>("message");
        QTest::newRow("command") << QStringList{"thraeds"} << 2 << "threads";
        QTest::newRow("option") << QStringList{"run", "--drivr", "x", "Go"} << 2 << "--driver";
        QTest::newRow("choice") << QStringList{"run", "--mode", "yolo", "Go"} << 2 << "allow-all";
        QTest::newRow("no value") << QStringList{"run", "Go", "--mode"} << 2 << "--mode";
        QTest::newRow("number") << QStringList{"run", "--max-steps", "1.5", "Go"} << 2 << "whole number";
        QTest::newRow("no prompt") << QStringList{"run"} << 2 << "PROMPT";
        QTest::newRow("unquoted prompt") << QStringList{"run", "fix", "it"} << 2 << "quotes";
        QTest::newRow("rule") << QStringList{"run", "--allow", "Bash(ls", "Go"} << 2 << "Bash(ls";
        QTest::newRow("key for its name")
            << QStringList{"run", "--key-variable", "sk-1", "Go"} << 2 << "not its value";
        QTest::newRow("stray input") << QStringList{"resume", "x", "--input", "{}"} << 2 << "--approve";
        QTest::newRow("two workspaces")
            << QStringList{"run", "--scope", "thread", "--workspace", ".", "Go"} << 2 << "--scope";
        QTest::newRow("folder") << QStringList{"run", "--workspace", "gone", "Go"} << 1 << "does not exist";
        QTest::newRow("thread") << QStringList{"show", "nothing"} << 1 << "paddock threads";
        QTest::newRow("no model") << QStringList{"run", "Go"} << 1 << "--model";
        QTest::newRow("no display") << QStringList{} << 1 << "display";
    }

    void mistakesAreNamed()
    {
        QFETCH(QStringList, arguments);
        QFETCH(int, status);
        QFETCH(QString, message);
        const CliResult result = Cli()(arguments);
        QVERIFY_CONTAINS(result.err, message);
        QCOMPARE(result.status, status);
    }

    void theHomeFolderIsNoDefaultWorkspace()
    {
        Cli paddock;
        paddock.environment.insert("HOME", paddock.workspace.path());
        QVERIFY_CONTAINS(paddock.run().err, "--workspace");
    }

    void escapeSequencesNeverReachTheTerminal()
    {
        Cli paddock;
        paddock.model.reply(
            {.text = "a\x1b]0;title\a\u009b2J",
             .calls = {{"Bash", QJsonObject{{"command", "ls " + QString(QChar(0x202e)) + "\x1b[2K\r"}}}}});
        QStringList arguments = paddock.runArguments({}, "\x1b[31m");
        arguments.removeOne("--json");
        const QString shown = paddock(arguments).out + paddock({"threads"}).out;
        QVERIFY_CONTAINS(shown, "ls \\u202e\\u001b[2K");
        QVERIFY(!shown.contains(QRegularExpression("[\\x1b\\r\\a\\x9b\\x{202e}]")));
    }

    void keysAndContextAreNeverStored()
    {
        Cli paddock;
        paddock.environment.insert("MOCK_KEY", "sk-never-on-disk");
        paddock.model.requireKey("sk-never-on-disk");
        paddock.model.call("Ask", R"({"question": "Which key?"})");
        paddock.model.call(
            "Bash",
            QJsonObject{
                {"command", "env; cat /proc/*/environ /proc/*/cmdline; printf sk-never-; echo on-disk"}});
        paddock.model.say("Done.");
        paddock.environment.insert("GEMINI_API_KEY", "another-never-on-disk");
        const CliResult asked = paddock.run({"--key-variable", "MOCK_KEY"}, "My key is sk-never-on-disk");
        const CliResult paused = paddock({"resume", asked.thread(), "--json", "--answer", asked.interrupt(),
                                          "sk-never-on-disk or another-never-on-disk"});
        const CliResult result = paddock({"resume", paused.thread(), "--approve", paused.interrupt(),
                                          "--context", "token=context-never-on-disk"});
        QCOMPARE(result.status, 0);
        QVERIFY_CONTAINS(result.err, "token");
        QCOMPARE(paddock.model.lastRequest().lastToolResult().count("[secret]"), 1);
        QVERIFY(!paddock.model.lastRequest().bytes.contains("never-on-disk"));
        for (QDirIterator files(paddock.home.path(), QDir::Files | QDir::Hidden,
                                QDirIterator::Subdirectories);
             files.hasNext();)
            QVERIFY2(!must(loadFile(files.next())).contains("never-on-disk"), qPrintable(files.filePath()));
    }

    void aSignalCancels()
    {
        for (const int signal : {SIGINT, SIGTERM}) {
            Cli paddock;
            paddock.model.call("Bash", R"({"command": "touch started; sleep 600"})");
            const auto process = paddock.start(paddock.runArguments({"--mode", "auto"}));
            waitUntil([&] { return paddock.workspace.has("started"); });
            kill(process->processId(), signal);
            const CliResult result = Cli::finish(*process);
            QCOMPARE(result.status, 130);
            QCOMPARE(result.lines("tool_result").size(), 1);
            QCOMPARE(result.lines().last()["reason"].toString(), "cancelled");
        }
    }

    void aSecondPaddockIsRefusedButCanCancel()
    {
        Cli paddock;
        paddock.model.reply({.text = "Thinking", .held = true});
        const auto first = paddock.start(paddock.runArguments());
        waitUntil([&] { return paddock.model.heldStreams() == 1; });
        const CliResult listed = paddock({"threads", "--json"});
        QCOMPARE(listed.lines().first()["status"].toString(), "running");

        const CliResult second =
            paddock({"run", "--thread", listed.thread(), "--mode", "allow-all", "Me too"});
        QCOMPARE(second.status, 1);
        QVERIFY_CONTAINS(second.err, QString("process %1").arg(first->processId()));
        QCOMPARE(paddock({"delete", listed.thread()}).status, 1);
        QCOMPARE(paddock({"cancel", listed.thread()}).status, 0);
        QCOMPARE(Cli::finish(*first).status, 130);
        paddock.model.call("Bash", R"({"command": "ls"})");
        QCOMPARE(paddock({"resume", listed.thread()}).status, 3);
    }

    void anAnswerReachesTheProcessThatRunsTheThread()
    {
        Cli paddock;
        paddock.model.reply(
            {.calls = {{"Bash", R"({"command": "touch started; until [ -e go ]; do sleep 0.01; done"})"},
                       {"Bash", R"({"command": "echo x >> f"})"}}});
        paddock.model.say("Done.");
        const CliResult paused = paddock.run();
        const auto approve = [&](int index) {
            return paddock.start({"resume", paused.thread(), "--json", "--approve",
                                  paused.lines("interrupt").value(index)["id"].toString()});
        };
        const auto holder = approve(0);
        waitUntil([&] { return paddock.workspace.has("started"); });
        const auto other = approve(1);
        waitUntil([&] { return other->peek(1 << 16).contains(R"("type":"answer")"); });
        paddock.workspace.write("go", "");

        QCOMPARE(Cli::finish(*holder).status, 0);
        const CliResult followed = Cli::finish(*other);
        QCOMPARE(followed.status, 0);
        QCOMPARE(followed.lines("tool_result").size(), 2);
        QCOMPARE(paddock.workspace.read("f"), "x\n");
    }

    void onATerminalItAsksInPlace()
    {
        Cli paddock;
        paddock.model.call("Bash", R"({"command": "touch asked"})");
        paddock.model.call("Bash", R"({"command": "touch denied"})");
        paddock.model.say("Done.");
        QProcess terminal;
        terminal.setProcessEnvironment(paddock.environment);
        terminal.setWorkingDirectory(paddock.workspace.path());
        terminal.start("script", {"-qec",
                                  QString("'%1' run --base-url %2 --model mock Go")
                                      .arg(programPath("paddock"), paddock.model.baseUrl()),
                                  "/dev/null"});
        using Exchange = std::pair<QByteArray, QByteArray>;
        for (const Exchange &step : {Exchange{"[l]ater? ", "e"},
                                     {"New command: ", "touch edited"},
                                     {"[l]ater? ", "N"},
                                     {"(optional): ", "too risky"}}) {
            waitUntil([&] { return terminal.peek(1 << 16).endsWith(step.first); });
            terminal.readAll();
            terminal.write(step.second + '\n');
        }
        QCOMPARE(Cli::finish(terminal).status, 0);
        QCOMPARE(QDir(paddock.workspace.path()).entryList(QDir::Files), QStringList{"edited"});
        QVERIFY_CONTAINS(paddock.model.lastRequest().lastToolResult(), "too risky");
    }
};

QTEST_GUILESS_MAIN(CommandLineTest)
#include "CommandLineTest.moc"
