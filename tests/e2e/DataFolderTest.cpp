#include "base/System.h"
#include "core/journal/Journal.h"
#include "tests/support/core/Cli.h"
#include "tests/support/sandbox/FolderDump.h"

using namespace paddock;
using namespace paddock::test;

class DataFolderTest : public QObject {
    Q_OBJECT

    // Runs the script where it may mount, with `go ARGS` standing for `paddock run` against the mock.
    static CliResult withOwnMounts(Cli &paddock, const QString &script)
    {
        QProcess shell;
        paddock.environment.insert("PATH", QFileInfo(programPath("paddock")).path() + ':' +
                                               qEnvironmentVariable("PATH"));
        paddock.environment.insert("URL", paddock.model.baseUrl());
        shell.setProcessEnvironment(paddock.environment);
        shell.setWorkingDirectory(paddock.workspace.path());
        shell.start(
            "unshare",
            {"--map-root-user", "--mount", "bash", "-c",
             "go() { paddock run --json --mode auto --model mock --base-url $URL \"$@\"; }\n" + script});
        return Cli::finish(shell);
    }

    static QStringList endings(const CliResult &result)
    {
        QStringList reasons;
        for (const QJsonObject &line : result.lines("end"))
            reasons.append(line["reason"].toString());
        return reasons;
    }

private slots:
    void aDiskThatFillsMidRunStopsItAndLosesNothing()
    {
        Cli paddock;
        paddock.model.call(
            "Bash", R"({"command": "echo a >> log; touch fill; until [ -e full ]; do sleep 0.01; done"})");
        paddock.model.otherwise([](const MockRequest &) { return MockReply{"Done."}; });
        const CliResult result =
            withOwnMounts(paddock, "mount -t tmpfs -o size=8m none $PADDOCK_HOME\n"
                                   "go First & until [ -e fill ]; do sleep 0.01; done\n"
                                   "cat /dev/zero > $PADDOCK_HOME/filler 2>/dev/null; touch full; wait\n"
                                   "go Second\n"
                                   "rm $PADDOCK_HOME/filler\n"
                                   "go --thread $(paddock threads | cut -c1-12) Third");
        QCOMPARE(endings(result), QStringList({"error", "error", "finished"}));
        QCOMPARE(result.err.count("free space"), 2);
        QCOMPARE(paddock.model.lastRequest().userTexts().first(), "First");
        QVERIFY_CONTAINS(paddock.model.lastRequest().lastToolResult(), "unknown");
        QCOMPARE(paddock.workspace.read("log"), "a\n");
    }

    void withNoRoomForASnapshotACallAsksInEveryMode()
    {
        Cli paddock;
        paddock.model.call("Bash", R"({"command": "rm notes"})");
        paddock.model.say("Done.");
        const CliResult result = withOwnMounts(
            paddock, "mount -t tmpfs -o size=4m none $PADDOCK_HOME; head -c 8M /dev/urandom > notes\n"
                     "go --mode allow-all Go > out; [ $? = 3 -a -e notes ] || exit\n"
                     "T=$(paddock threads | cut -c1-12); paddock resume $T --json; I=$(grep "
                     "'\"type\":\"interrupt\"' out | grep -o '\"id\":\"[^\"]*' | cut -c7-)\n"
                     "paddock resume $T --json --approve $I");
        QCOMPARE(endings(result), QStringList({"paused", "finished"}));
        QVERIFY_CONTAINS(paddock.workspace.read("out"), "cannot be undone");
        QVERIFY(!paddock.workspace.has("notes"));
    }

    void aRunStopsWhenItsDataFolderIsDeleted()
    {
        Cli paddock;
        paddock.workspace.write("notes", "mine");
        paddock.model.replyWith([&](const MockRequest &) {
            QDir(paddock.home.path()).removeRecursively();
            return MockReply{.calls = {{"Bash", QJsonObject{{"command", "rm notes"}}}}};
        });
        const CliResult result = paddock.run({"--mode", "allow-all"});
        QCOMPARE(result.status, 1);
        QVERIFY_CONTAINS(result.out + result.err, "deleted or moved");
        QVERIFY(paddock.workspace.has("notes"));
    }

    void aRestoreWorksOnADiskThatTheAgentFilled_data()
    {
        QTest::addColumn<QString>("setUp");
        QTest::addColumn<QString>("junk");
        QTest::newRow("the workspace's") << "true" << "urandom";
        QTest::newRow("the data's too") << "export PADDOCK_HOME=$PWD/data" << "urandom";
        QTest::newRow("with zeros") << "export PADDOCK_HOME=$PWD/data" << "zero";
    }

    void aRestoreWorksOnADiskThatTheAgentFilled()
    {
        QFETCH(QString, setUp);
        QFETCH(QString, junk);
        Cli paddock;
        paddock.model.call("Bash", QJsonObject{{"command", "rm notes; cat /dev/" + junk + " > junk"}});
        paddock.model.otherwise([](const MockRequest &) { return MockReply{"Done."}; });
        const CliResult result =
            withOwnMounts(paddock, "mkdir disk; mount -t tmpfs -o size=24m none disk; cd disk; " + setUp +
                                       "; mkdir w; cd w; seq 100000 > notes; go Go > /dev/null 2>&1\n"
                                       "T=$(paddock threads | cut -c1-12); paddock restore $T $(paddock "
                                       "snapshots $T | head -1 | cut -c1-12) >&2; ls -A; tail -1 notes");
        QVERIFY2(result.out == "notes\n100000\n", qPrintable(result.out + result.err));
    }

    void aFullDiskCostsTheUserNoFile()
    {
        Cli paddock;
        paddock.model.call(
            "Bash",
            QJsonObject{
                {"command", "touch began; until [ -e go ]; do sleep 0.01; done; cat /dev/urandom > junk"}});
        paddock.model.otherwise([](const MockRequest &) { return MockReply{"Done."}; });
        const CliResult result = withOwnMounts(
            paddock,
            "mkdir disk; mount -t tmpfs -o size=40m none disk; cd disk; export PADDOCK_HOME=$PWD/data\n"
            "head -c 2M /dev/zero > spare; mkdir w; cd w; go Go > /dev/null 2>&1 &\n"
            "until [ -e began ]; do sleep 0.01; done; head -c 2M /dev/urandom > during; touch go; wait\n"
            "rm ../spare; head -c 2M /dev/urandom > later; cat during later | cksum\n"
            "T=$(paddock threads | cut -c1-12); paddock undo $T >&2; ls junk\n"
            "paddock restore $T $(paddock snapshots $T | head -1 | cut -c1-12) >&2; ls\n"
            "paddock restore $T $(paddock snapshots $T | tail -2 | head -1 | cut -c1-12) >&2\n"
            "cat during later | cksum");
        const QString sum = QString(result.out).section('\n', 0, 0);
        QVERIFY2(result.out == sum + "\njunk\n" + sum + '\n', qPrintable(result.out + result.err));
    }

    void aReadOnlyFolderIsNamedAndKept()
    {
        Cli paddock;
        paddock.model.otherwise([](const MockRequest &) { return MockReply{"Done."}; });
        const QString thread = paddock.run().thread();
        const CliResult result =
            withOwnMounts(paddock, "mount --bind -o ro $PADDOCK_HOME $PADDOCK_HOME; go Again");
        QCOMPARE(result.status, 1);
        QVERIFY_CONTAINS(result.err, "writable");
        QCOMPARE(paddock({"run", "--thread", thread, "Again"}).status, 0);
    }

    void aDamagedDatabaseIsNamedAndKept()
    {
        Cli paddock;
        paddock.model.say("Done.");
        paddock.run();
        QByteArray bytes = paddock.home.read("paddock.db");
        std::fill(bytes.begin() + 4096, bytes.end(), 'x');
        paddock.home.write("paddock.db", bytes);
        for (const CliResult &result : {paddock({"threads"}), paddock.run(), paddock({"gc"})}) {
            QCOMPARE(result.status, 1);
            QVERIFY_CONTAINS(result.err, "damaged");
        }
        QCOMPARE(paddock.home.read("paddock.db"), bytes);
    }

    // Each fixture was made by a release, with tests/fixtures/make-data-folder. None is ever made again.
    void everyReleasedFormatOpensWhole_data()
    {
        QTest::addColumn<QString>("archive");
        for (const QFileInfo &file : QDir(qEnvironmentVariable("PADDOCK_SOURCE_DIR") + "/tests/fixtures")
                                         .entryInfoList({"data-folder-*.tar.gz"}))
            QTest::newRow(qPrintable(file.fileName())) << file.filePath();
    }

    void everyReleasedFormatOpensWhole()
    {
        QFETCH(QString, archive);
        Cli paddock;
        runShell(paddock.home.path(), QString("tar --no-same-owner -xzf '%1'").arg(archive));
        const QString thread = paddock({"threads", "--json"}).thread();
        const QList<QJsonObject> then = CliResult{0, paddock.home.read("shown.jsonl")}.lines();
        const QList<QJsonObject> today = paddock({"show", thread, "--json"}).lines();
        QCOMPARE(today.size(), then.size());
        for (qsizetype index = 0; index < then.size(); ++index) {
            for (const QString &key : then[index].keys())
                QCOMPARE(today[index][key], then[index][key]);
        }
        QVERIFY_CONTAINS(paddock({"diff", thread}).out, "+    share, spare = divmod(cents, len(people))");

        const auto journal = must(Journal::open(paddock.home.path("paddock.db")));
        const qint64 lastRequest = must(journal->database().integer("SELECT max(event) FROM exchanges"));
        QVERIFY_CONTAINS(must(journal->exchange(lastRequest)).request, "Find the bug");

        // It was paused inside a script. Its workspace was elsewhere, and comes back from the last snapshot.
        const CliResult paused =
            paddock({"resume", thread, "--json", "--workspace", paddock.workspace.path()});
        QCOMPARE(paused.status, 3);
        const QString snapshot =
            paddock({"snapshots", thread, "--json"}).lines("snapshot").value(2)["id"].toString();
        QCOMPARE(paddock({"restore", thread, snapshot}).status, 0);
        CliResult resumed = paused;
        for (int asked = 0; asked < 2 && resumed.status == 3; ++asked) // again for the new workspace
            resumed = paddock({"resume", thread, "--json", "--approve", resumed.interrupt()});
        QCOMPARE(resumed.status, 0);
        QVERIFY_CONTAINS(resumed.lines("tool_result").last()["output"].toString(), "OK");
    }
};

QTEST_GUILESS_MAIN(DataFolderTest)
#include "DataFolderTest.moc"
