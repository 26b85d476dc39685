// Kills Paddock and its helpers, and checks that nothing repeats, leaks or is lost. PADDOCK_KILLS sets how
// many random kills there are, and PADDOCK_SEED which ones.
#include "core/journal/Journal.h"

#include "tests/support/core/Killer.h"
#include "tests/support/sandbox/FolderDump.h"

#include <QDirIterator>
#include <QElapsedTimer>

using namespace paddock;
using namespace paddock::test;

namespace {

constexpr auto markingScript =
    "await Bash({command: 'echo c >> log'});"
    "await Promise.all([Bash({command: 'echo d >> log'}), Bash({command: 'echo e >> log'})]);"
    "data.done = true;";

const QStringList takingBack{"undo", "undo --apply", "fork", "apply --branch work"};

// Each command leaves one letter in "log". The last one needs approval.
MockReply markingAgent(const MockRequest &request)
{
    switch (request.toolResults().size()) {
    case 0:
        return {.calls = {{"Bash", R"({"command": "echo a >> log; sleep 600 &"})"}}};
    case 1:
        return {.calls = {{"List", "{}"}, {"Bash", R"({"command": "echo b >> log"})"}}};
    case 3:
        return {.calls = {{"JavaScript", QJsonObject{{"code", markingScript}}}}};
    case 4:
        return {.calls = {{"Bash", R"({"command": "expr f >> log"})"}}};
    default:
        return {"Done."};
    }
}

QMap<QString, QByteArray> filesIn(const Folder &folder)
{
    QMap<QString, QByteArray> files;
    for (QDirIterator entries(folder.path(), QDir::Files | QDir::Hidden, QDirIterator::Subdirectories);
         entries.hasNext();) {
        const QString name = QDir(folder.path()).relativeFilePath(entries.next());
        files.insert(name, folder.read(name));
    }
    return files;
}

} // namespace

class CrashTest : public QObject {
    Q_OBJECT

    using Launch = std::function<CliResult(Cli &, const QStringList &)>;

    Killer m_killer{quint32(qEnvironmentVariableIntValue("PADDOCK_SEED"))};
    const int m_randomKills =
        qEnvironmentVariableIsSet("PADDOCK_KILLS") ? qEnvironmentVariableIntValue("PADDOCK_KILLS") : 12;
    int m_runMs = 0;

    static CliResult unharmed(Cli &paddock, const QStringList &arguments) { return paddock(arguments); }

    static void checkSound(Cli &paddock)
    {
        waitUntil([&] { return processesUsing(paddock.workspace.path()).isEmpty(); });
        QString verdict;
        must(
            must(Journal::open(paddock.home.path("paddock.db")))
                ->database()
                .run("PRAGMA integrity_check", {}, [&](const Database::Row &row) { verdict = row.text(0); }));
        QCOMPARE(verdict, "ok");
        QCOMPARE(paddock.model.rejections(), QStringList());
    }

    static void checkAtMostOnce(Cli &paddock, const QString &thread)
    {
        const CliResult shown = paddock({"show", thread, "--json"});
        QMap<QString, QString> commands;
        int calls = shown.lines("nested_call").size();
        for (const QJsonObject &line : shown.lines("nested_call"))
            commands.insert(line["key"].toString(), line["input"]["command"].toString());
        for (const QJsonObject &line : shown.lines("assistant")) {
            for (const QJsonValue call : line["tool_calls"].toArray()) {
                commands.insert(call["id"].toString(), call["input"]["command"].toString());
                ++calls;
            }
        }
        QCOMPARE(shown.lines("tool_result").size(), calls);

        const QByteArrayList log = paddock.workspace.read("log").split('\n');
        for (const char *letter : {"a", "b", "c", "d", "e", "f"})
            QCOMPARE_LE(log.count(letter), 1);
        for (const QJsonObject &result : shown.lines("tool_result")) {
            const QString command =
                commands.value(result[result.contains("parent") ? "key" : "call"].toString());
            if (result["ok"].toBool() && result["details"]["exitCode"] == 0 && !command.isEmpty())
                QCOMPARE(log.count(command.section(' ', 1, 1).toUtf8()), 1);
        }
    }

    // Launches until the agent is done, as a user would who approves but never repeats an unknown outcome.
    static void runAgent(const Launch &launch)
    {
        Cli paddock;
        paddock.model.otherwise(markingAgent);
        CliResult last;
        QString thread;
        for (int launches = 0; last.status != 0; ++launches) {
            QVERIFY2(launches < 60, qPrintable(last.err));
            QStringList arguments{"resume", thread, "--json"};
            if (thread.isEmpty())
                arguments = paddock.runArguments(
                    {"--allow", "Bash(echo *)", "--allow", "Bash(sleep *)", "--allow", "Write(log)"});
            for (const QJsonObject &interrupt :
                 last.status == 3 ? last.lines("interrupt") : QList<QJsonObject>())
                arguments << (interrupt["kind"] == "approval" ? "--approve" : "--deny")
                          << interrupt["id"].toString();
            last = launch(paddock, arguments);
            if (thread.isEmpty())
                thread = paddock({"threads", "--json"}).thread();
        }
        checkSound(paddock);
        checkAtMostOnce(paddock, thread);
    }

    // An agent has changed 40 files. The command is killed, and the next one must find all of it or none.
    static void changeFiles(const QString &command, const Launch &launch)
    {
        Cli paddock;
        for (int index = 0; index < 40; ++index)
            paddock.workspace.write(QString("d%1/f%2").arg(index % 4).arg(index), QByteArray::number(index));
        const auto original = filesIn(paddock.workspace);
        paddock.model.call("Bash",
                           QJsonObject{{"command", "for f in d*/*; do echo more >> $f; done; mv d0 moved"}});
        paddock.model.otherwise([](const MockRequest &) { return MockReply{"Done."}; });
        const QString thread = paddock
                                   .run(command == "apply" ? QStringList{"--mode", "auto", "--copy"}
                                                           : QStringList{"--mode", "auto"})
                                   .thread();
        const QString first =
            paddock({"snapshots", thread, "--json"}).lines("snapshot").value(0)["id"].toString();
        if (command == "gc") {
            paddock.workspace.write("garbage", "only in a deleted conversation");
            paddock.model.call("Bash", R"({"command": "rm garbage"})");
            QCOMPARE(paddock({"delete", paddock.run({"--mode", "auto"}).thread()}).status, 0);
        }

        const QStringList restore{"restore", thread, first};
        const QStringList arguments = command == "restore" ? restore
                                      : command == "apply" ? QStringList{"apply", thread}
                                                           : QStringList{"gc"};
        launch(paddock, arguments);
        const CliResult again = paddock(command == "gc" ? restore : arguments);
        QVERIFY2(again.status == 0, qPrintable(again.err));
        if (command == "apply") {
            QCOMPARE(filesIn(paddock.workspace).size(), 40);
            QCOMPARE(paddock.workspace.read("moved/f4"), "4more\n");
        } else {
            QCOMPARE(filesIn(paddock.workspace), original);
        }
        QCOMPARE(paddock({"run", "--thread", thread, "Next"}).status, 0);
        checkSound(paddock);
    }

    // The agent has changed files and git, and the user some of the same. The command is killed and repeated.
    static void takeBack(const QString &command, const Launch &launch)
    {
        Cli paddock;
        const auto onHost = [&](const QString &script) { return runShell(paddock.workspace.path(), script); };
        onHost(
            "for n in $(seq 20); do seq 9 > f$n; done; git init -qb main; git add .; git commit -qm first");
        paddock.model.call("Bash",
                           QJsonObject{{"command", "sed -i s/1/agent/ f*; mkdir d; mv f2 d; git add -A; git "
                                                   "-c user.name=A -c user.email=a@b.c commit -qm agent"}});
        paddock.model.otherwise([](const MockRequest &) { return MockReply{"Done."}; });
        const bool isCopy = command != "undo" && command != "fork";
        const QString thread =
            paddock.run(QStringList{"--mode", "auto"} + QStringList(isCopy ? 1 : 0, "--copy")).thread();
        if (command == "undo --apply")
            QCOMPARE(paddock({"apply", thread}).status, 0);
        onHost("sed -i s/9/mine/ f1");

        const QStringList arguments =
            QStringList{command.section(' ', 0, 0), thread} + command.split(' ').mid(1);
        // What the killed one has finished need not be there to do again.
        if (launch(paddock, arguments).status != 0)
            QVERIFY(paddock(arguments).status != -1);
        QCOMPARE(paddock({"run", "--thread", thread, "Next"}).status, 0);
        if (command.startsWith("undo"))
            QCOMPARE(onHost("git log --format=%s; git status -s; xargs < f1"),
                     "first\n M f1\n1 2 3 4 5 6 7 8 mine\n");
        if (command.startsWith("apply"))
            QCOMPARE(onHost("git log --format=%s work; git status -s; git fsck --no-dangling"),
                     "agent\nfirst\n M f1\n");
        const QList<QJsonObject> threads = paddock({"threads", "--json"}).lines("thread");
        QCOMPARE_GE(threads.size(), command == "fork" ? 2 : 1);
        for (const QJsonObject &one : command == "fork" ? threads : QList<QJsonObject>())
            QCOMPARE(runShell(one["workspace"].toString(), "cat f* d/* | grep -c agent; git status -s"),
                     "20\n M f1\n");
        checkSound(paddock);
    }

    // One that was killed before it had stored its prompt has not begun.
    static QList<QJsonObject> threadsWith(Cli &paddock, const QString &event)
    {
        QList<QJsonObject> threads = paddock({"threads", "--json"}).lines("thread");
        threads.removeIf([&](const QJsonObject &one) {
            return paddock({"show", one["id"].toString(), "--json"}).lines(event).isEmpty();
        });
        return threads;
    }

    // Launches until the run has ended. It approves changes to guarded files, and repeats nothing.
    static QString runToTheEnd(Cli &paddock, const QStringList &options, const Launch &launch,
                               const std::function<void(bool hasApproved)> &check)
    {
        CliResult last;
        QString thread;
        bool hasApproved = false;
        for (int launches = 0; last.status != 0 && last.status != 4 && launches < 60; ++launches) {
            QStringList arguments =
                thread.isEmpty() ? paddock.runArguments(options) : QStringList{"resume", thread, "--json"};
            const QList<QJsonObject> threads = paddock({"threads", "--json"}).lines("thread");
            for (const QJsonObject &one : last.status == 3 ? threads : QList<QJsonObject>()) {
                const QString id = one["id"].toString();
                for (const QJsonObject &interrupt : one["status"] == "paused"
                                                        ? paddock({"resume", id, "--json"}).lines("interrupt")
                                                        : QList<QJsonObject>()) {
                    const bool approves = interrupt["kind"] == "approval";
                    hasApproved |= approves;
                    arguments = {"resume", id, "--json", approves ? "--approve" : "--deny",
                                 interrupt["id"].toString()};
                }
            }
            last = launch(paddock, arguments);
            if (arguments.value(0) == "resume" && arguments.value(1) != thread)
                last.status = 3;
            check(hasApproved);
            for (const QJsonObject &one :
                 threadsWith(paddock, options.contains("--attempts") ? "attempts" : "prompt"))
                thread = one["id"].toString();
        }
        return last.status == 0 || last.status == 4 ? thread : "It never ended: " + last.err;
    }

    // A command writes a guarded file, and a check follows.
    static void runGuarded(const QStringList &options, const Launch &launch)
    {
        Cli paddock;
        paddock.model.otherwise([](const MockRequest &request) {
            return !request.toolResults().isEmpty()
                       ? MockReply{"Done."}
                       : MockReply{.calls = {{"Bash", R"({"command": "echo a >> log; echo b > .envrc"})"}}};
        });
        const QString thread =
            runToTheEnd(paddock, QStringList{"--mode", "auto", "--check", "true"} + options, launch,
                        [&](bool hasApproved) {
                            QVERIFY(hasApproved || !QFileInfo(paddock.workspace.path(".envrc")).isFile());
                        });
        QVERIFY2(!thread.contains(' '), qPrintable(thread));
        checkSound(paddock);
        const QList<QJsonObject> checked = threadsWith(paddock, "checked");
        QCOMPARE(checked.size(), options.contains("--attempts") ? 2 : 1);
        for (const QJsonObject &one : checked)
            QCOMPARE_LE(runShell(one["workspace"].toString(), "cat log 2>/dev/null || true").count('a'), 1);
    }

    // Kills at the first write, then in a fresh start at the second, and so on until none is left.
    void atEveryWrite(const std::function<void(const Launch &)> &scenario)
    {
        int nth = 0;
        for (bool killed = true; killed && !QTest::currentTestFailed();) {
            killed = false;
            ++nth;
            scenario([&](Cli &paddock, const QStringList &arguments) {
                CliResult result = killed ? paddock(arguments) : m_killer.atSync(paddock, arguments, nth);
                killed = killed || result.status == -1;
                return result;
            });
        }
        QVERIFY2(nth > 2 && !QTest::currentTestFailed(), qPrintable(QString("At write %1").arg(nth)));
    }

private slots:
    void initTestCase()
    {
        QElapsedTimer timer;
        runAgent([&](Cli &paddock, const QStringList &arguments) {
            timer.start();
            CliResult result = unharmed(paddock, arguments);
            m_runMs = std::max<int>(m_runMs, timer.elapsed());
            return result;
        });
    }

    void cleanupTestCase() { qInfo("%d kills", m_killer.kills); }

    void anUnknownOutcomeIsShownAndRunsAgainOnlyIfApproved()
    {
        Cli paddock;
        paddock.model.call("Bash", R"({"command": "echo x >> f; [ -e go ] || sleep 600"})");
        paddock.model.say("Done.");
        const CliResult asked = paddock.run();
        const auto process = paddock.start({"resume", asked.thread(), "--approve", asked.interrupt()});
        waitUntil([&] { return paddock.workspace.read("f") == "x\n"; });
        process->kill();
        Cli::finish(*process);
        checkSound(paddock);

        const CliResult recovered = paddock({"resume", asked.thread(), "--json"});
        QCOMPARE(recovered.status, 3);
        const QJsonObject interrupt = recovered.lines("interrupt").value(0);
        QCOMPARE(interrupt["kind"].toString(), "unknown-outcome");
        QCOMPARE(interrupt["preview"]["changes"].toArray(),
                 QJsonArray{json(R"({"path": "f", "change": "added"})")});
        QCOMPARE(paddock.workspace.read("f"), "x\n");

        paddock.workspace.write("go", "");
        QCOMPARE(paddock({"resume", asked.thread(), "--approve", recovered.interrupt()}).status, 0);
        QCOMPARE(paddock.workspace.read("f"), "x\nx\n");
    }

    void aKillLeavesNothingAtAGuardedName()
    {
        Cli paddock;
        const auto process =
            paddock.start({"exec", "--", "echo a > .mcp.json; exec 3> .envrc; touch up; sleep 600"});
        waitUntil([&] { return paddock.workspace.has("up"); });
        process->kill();
        Cli::finish(*process);
        waitUntil([&] { return runShell(paddock.workspace.path(), "ls -A") == "up\n"; });
    }

    void aRunSurvivesAKillAtEveryWrite() { atEveryWrite(runAgent); }

    void theNextPromptWorksAfterAKillAtEveryWrite()
    {
        atEveryWrite([](const Launch &launch) {
            Cli paddock;
            paddock.model.otherwise([](const MockRequest &request) {
                return request.userTexts().contains("Next") || request.toolResults().size() > 2
                           ? MockReply{"Done."}
                           : markingAgent(request);
            });
            launch(paddock, paddock.runArguments({"--mode", "auto"}));
            const QString thread = paddock({"threads", "--json"}).thread();
            if (thread.isEmpty())
                return checkSound(paddock);
            QCOMPARE(paddock({"run", "--thread", thread, "Next"}).status, 0);
            checkSound(paddock);
            checkAtMostOnce(paddock, thread);
        });
    }

    void filesSurviveAKillAtEveryWrite()
    {
        for (const char *command : {"restore", "apply", "gc"})
            atEveryWrite([&](const Launch &launch) { changeFiles(command, launch); });
    }

    void undoAndCopiesSurviveAKillAtEveryWrite_data()
    {
        QTest::addColumn<QString>("command");
        for (const QString &command : takingBack.first(3)) // git writes the branch
            QTest::newRow(qPrintable(command)) << command;
    }

    void undoAndCopiesSurviveAKillAtEveryWrite()
    {
        QFETCH(QString, command);
        atEveryWrite([&](const Launch &launch) { takeBack(command, launch); });
    }

    void heldChangesAndChecksSurviveAKillAtEveryWrite()
    {
        atEveryWrite([](const Launch &launch) { runGuarded({}, launch); });
    }

    void allSurvivesKillsAtRandomMoments()
    {
        const QStringList victims{"paddock", "paddock", "paddock-guest", "paddock-script"};
        const int goal = m_killer.kills + m_randomKills;
        for (int round = 0; m_killer.kills < goal && !QTest::currentTestFailed(); ++round) {
            int attempts = 0;
            runAgent([&](Cli &paddock, const QStringList &arguments) {
                const QString &victim = victims[m_killer.random.bounded(victims.size())];
                return ++attempts > 4 ? paddock(arguments)
                                      : m_killer.atRandom(paddock, arguments, victim, m_runMs);
            });
            changeFiles(QStringList{"restore", "apply", "gc"}[round % 3],
                        [&](Cli &paddock, const QStringList &arguments) {
                            return m_killer.atRandom(paddock, arguments, "paddock", m_runMs / 3);
                        });
            takeBack(takingBack[round % takingBack.size()], [&](Cli &paddock, const QStringList &arguments) {
                return m_killer.atRandom(paddock, arguments, "paddock", m_runMs / 2);
            });
            attempts = 0;
            runGuarded(round % 2 == 0 ? QStringList{"--attempts", "2"} : QStringList(),
                       [&](Cli &paddock, const QStringList &arguments) {
                           return ++attempts > 3 ? paddock(arguments)
                                                 : m_killer.atRandom(paddock, arguments, "paddock", m_runMs);
                       });
        }
    }
};

QTEST_GUILESS_MAIN(CrashTest)
#include "CrashTest.moc"
