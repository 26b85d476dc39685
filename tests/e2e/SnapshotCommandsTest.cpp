#include "tests/support/core/Killer.h"
#include "tests/support/sandbox/FolderDump.h"

using namespace paddock;
using namespace paddock::test;

namespace {

void queueCommands(Cli &paddock, const QStringList &commands)
{
    for (const QString &command : commands)
        paddock.model.call("Bash", QJsonObject{{"command", command}});
    paddock.model.say("Done.");
}

QString runCommands(Cli &paddock, const QStringList &commands, const QStringList &options = {})
{
    queueCommands(paddock, commands);
    return paddock.run(QStringList{"--mode", "auto"} + options).thread();
}

QStringList valuesOf(const CliResult &result, const QString &type, const QString &key)
{
    QStringList values;
    for (const QJsonObject &line : result.lines(type))
        values.append(line[key].toString());
    return values;
}

QStringList snapshotIds(const Cli &paddock, const QString &thread)
{
    return valuesOf(paddock({"snapshots", thread, "--json"}), "snapshot", "id");
}

} // namespace

class SnapshotCommandsTest : public QObject {
    Q_OBJECT

private slots:
    void listsDiffsRestoresAndRewinds()
    {
        Cli paddock;
        paddock.workspace.write("a", "one\n");
        const QString thread = runCommands(paddock, {"echo two > a", "printf 'x\\0' > b"});
        const QStringList ids = snapshotIds(paddock, thread);
        QCOMPARE(ids.size(), 3);
        const QStringList last = dumpFolder(paddock.workspace.path());
        paddock.home.write("patch", paddock({"diff", thread}).out);
        QCOMPARE(valuesOf(paddock({"diff", thread, ids[1], "--names", "--json"}), "change", "path"),
                 QStringList{"b"});
        QCOMPARE(
            paddock({"snapshots", thread, "--file", paddock.workspace.path("b"), "--json"}).lines().size(),
            1);
        QCOMPARE(paddock({"snapshots", thread, "--take", "tests pass"}).status, 0);

        QVERIFY_CONTAINS(paddock({"restore", thread, ids[0], "--dry-run"}).out, "deleted  b");
        QCOMPARE(paddock({"restore", thread, ids[0], "./a"}).status, 0);
        QCOMPARE(paddock.workspace.read("a") + paddock.workspace.read("b"), QByteArray("one\nx\0", 6));
        QCOMPARE(paddock({"restore", thread, ids[0].left(8).toUpper()}).status, 0);
        runShell(paddock.workspace.path(), "git apply " + paddock.home.path("patch"));
        QCOMPARE(dumpFolder(paddock.workspace.path()), last);

        const CliResult rewound = paddock({"rewind", thread, ids[1], "--json"});
        QCOMPARE(paddock({"show", thread, "--json"}).lines("tool_result").size(), 1);
        QVERIFY(!paddock.workspace.has("b"));
        QCOMPARE(paddock({"rewind", thread, valuesOf(rewound, "restored", "undo").first()}).status, 0);
        QCOMPARE(paddock({"show", thread, "--json"}).lines("tool_result").size(), 2);
        QCOMPARE(paddock({"restore", thread, "tests pass"}).status, 0);
        QCOMPARE(dumpFolder(paddock.workspace.path()), last);

        const CliResult unknown = paddock({"restore", thread, "nonsense"});
        QCOMPARE(unknown.status, 1);
        QVERIFY_CONTAINS(unknown.err, "no snapshot \"nonsense\"");
    }

    void undoesARunACallOrAll()
    {
        Cli paddock;
        runShell(paddock.workspace.path(), "git init -q; git commit -q --allow-empty -m a; git branch keep");
        for (const char *command : {"echo 1 > a; git branch -D keep", "echo 1 > b", "echo 1 > c"})
            paddock.model.call("Bash", QJsonObject{{"command", command}});
        paddock.model.say("Done.");
        const CliResult run = paddock.run({"--mode", "auto"});
        const QString thread = run.thread();
        QVERIFY_CONTAINS(paddock({"diff", thread, "--names"}).out, "keep: deleted at");
        QCOMPARE(paddock({"undo", thread, "--dry-run", "--json"}).lines("change").size(), 3);
        QCOMPARE(paddock({"undo", thread, "--call", run.lines("tool_result")[1]["call"].toString()}).status,
                 0);
        QVERIFY(paddock.workspace.has("a") && !paddock.workspace.has("b"));
        QCOMPARE(paddock({"undo", thread, "--call", "x", "--all"}).status, 2);

        paddock.workspace.write("c", "mine");
        const CliResult rest = paddock({"undo", thread, "--all", "--json"});
        QCOMPARE(rest.status, 1);
        QCOMPARE(rest.lines("conflict").value(0)["path"], "c");
        QCOMPARE(runShell(paddock.workspace.path(), "cat *; git branch --list keep"), "mine  keep\n");
        QVERIFY_CONTAINS(paddock({"undo", thread}).out, "nothing to undo");
        QCOMPARE(paddock({"storage", "--json"}).lines("storage").value(0)["folder"],
                 paddock.workspace.path());
    }

    void aConflictIsShownAndLosesNeitherSide()
    {
        Cli paddock;
        paddock.workspace.write("a", "base\n");
        const QString thread = runCommands(paddock, {"echo agent > a"}, {"--copy"});
        const CliResult fork = paddock({"fork", thread, "--json", "--model", "other"});
        QCOMPARE(runShell(valuesOf(fork, "thread", "workspace").first(), "cat a"), "agent\n");
        paddock.workspace.write("a", "user\n");
        const CliResult applied = paddock({"apply", fork.thread(), "--json"});
        QCOMPARE(applied.status, 1);
        QCOMPARE(valuesOf(applied, "conflict", "path"), QStringList{"a"});
        QCOMPARE(paddock.workspace.read("a"), "<<<<<<< folder\nuser\n=======\nagent\n>>>>>>> copy\n");
    }

    void aTrialPrintsOutputAndDiffAndStaysPaused()
    {
        Cli paddock;
        queueCommands(paddock, {"echo $((6 * 7)) | tee answer"});
        const CliResult paused = paddock.run();
        const CliResult tried = paddock({"resume", paused.thread(), "--try", paused.interrupt(), "--json"});
        QCOMPARE(tried.status, 3);
        QVERIFY_CONTAINS(valuesOf(tried, "trial", "output").join(""), "42");
        QVERIFY_CONTAINS(valuesOf(tried, "trial", "diff").join(""), "+42");
        QCOMPARE(tried.interrupt(), paused.interrupt());
        QVERIFY(!paddock.workspace.has("answer"));
    }

    void theDataFolderAndAHugeFileAreListedAsLeftOut()
    {
        Cli paddock;
        paddock.environment.insert("PADDOCK_HOME", paddock.workspace.path("sub/data"));
        runShell(paddock.workspace.path(), "truncate -s 20G sparse; mkfifo pipe");
        const QString thread = runCommands(paddock, {"touch a"});
        const CliResult listed = paddock({"snapshots", thread, "--left-out", "--json"});
        QCOMPARE(valuesOf(listed, "left_out", "path"), (QStringList{"pipe", "sparse", "sub/data"}));
        QCOMPARE(paddock({"restore", thread, snapshotIds(paddock, thread).first()}).status, 0);
        QCOMPARE(runShell(paddock.workspace.path(), "ls"), "pipe\nsparse\nsub\n");
        QVERIFY(QFileInfo(paddock.workspace.path("sub/data/snapshots/1.pack")).size() < 10'000);
    }

    void aKillDuringASnapshotLeavesRepositoriesUntouched()
    {
        Cli paddock;
        runShell(paddock.workspace.path(),
                 "for r in . one one/two; do git init -q $r; git -C $r commit -q --allow-empty -m x; done");
        const QString times = "find . -printf '%p %T@ %C@\\n'";
        const QByteArray before = runShell(paddock.workspace.path(), times);
        paddock.model.otherwise([](const MockRequest &) { return MockReply{.text = "Done."}; });
        Killer killer(1);
        for (int nth = 1; killer.atSync(paddock, paddock.runArguments(), nth).status != 0; ++nth)
            QVERIFY(nth < 100);
        QVERIFY(killer.kills > 0);
        QCOMPARE(runShell(paddock.workspace.path(), times), before);
    }

    void aKilledChangeIsWholeOrAbsentAfterTheNextUse_data()
    {
        QTest::addColumn<QString>("command");
        for (const char *command : {"restore", "rewind", "apply"})
            QTest::newRow(command) << command;
    }

    void aKilledChangeIsWholeOrAbsentAfterTheNextUse()
    {
        QFETCH(QString, command);
        Killer killer(1);
        QSet<bool> outcomes;
        for (int nth = 1, status = -1; status != 0; ++nth) {
            QVERIFY(nth < 50);
            Cli paddock;
            runShell(paddock.workspace.path(), "mkdir d; echo 1 | tee a d/b");
            const bool applies = command == "apply";
            const QString thread = runCommands(paddock, {"echo 2 > a; rm -r d; echo 2 > d"},
                                               applies ? QStringList{"--copy"} : QStringList());
            const QStringList arguments =
                QStringList{command, thread} + snapshotIds(paddock, thread).mid(0, applies ? 0 : 1);
            status = killer.atSync(paddock, arguments, nth).status;

            QCOMPARE(paddock(applies ? QStringList{"apply", thread, "--dry-run"}
                                     : QStringList{"snapshots", thread})
                         .status,
                     0);
            const QByteArray files =
                runShell(paddock.workspace.path(), "ls -A; find . -type f | sort | xargs cat").simplified();
            QVERIFY2(files == "a d 1 1" || files == "a d 2 2", files);
            outcomes.insert(files == "a d 1 1");
            if (command == "restore") // or the change would count as the user's
                QCOMPARE(paddock({"snapshots", thread, "--json"}).lines("snapshot").last()["cause"] ==
                             "restore",
                         files == "a d 1 1");
            if (command == "rewind")
                QCOMPARE(paddock({"show", thread, "--json"}).lines("tool_result").isEmpty(),
                         files == "a d 1 1");
        }
        QCOMPARE(outcomes.size(), 2);
    }

    void gcIsSafeBesideARunningAgent()
    {
        Cli paddock;
        const QString deleted = runCommands(paddock, {"seq 1000 > f1", "rm f1"});
        QCOMPARE(paddock({"delete", deleted}).status, 0);
        QStringList commands;
        for (int step = 1; step <= 12; ++step)
            commands.append(QString("seq %1000 > f%1").arg(step));
        queueCommands(paddock, commands);
        const auto agent = paddock.start(paddock.runArguments({"--mode", "auto"}));
        do {
            QCOMPARE(paddock({"gc"}).status, 0);
        } while (agent->state() != QProcess::NotRunning);

        const CliResult run = Cli::finish(*agent);
        QCOMPARE(run.status, 0);
        const QStringList ids = snapshotIds(paddock, run.thread());
        QCOMPARE(ids.size(), 13);
        const QStringList last = dumpFolder(paddock.workspace.path());
        QCOMPARE(paddock({"restore", run.thread(), ids.first()}).status, 0);
        QCOMPARE(paddock({"restore", run.thread(), ids.last()}).status, 0);
        QCOMPARE(dumpFolder(paddock.workspace.path()), last);
    }
};

QTEST_GUILESS_MAIN(SnapshotCommandsTest)
#include "SnapshotCommandsTest.moc"
