#include "base/Suspension.h"
#include "base/System.h"
#include "core/journal/Journal.h"
#include "tests/support/core/Cli.h"
#include "tests/support/sandbox/FolderDump.h"

#include <csignal>

using namespace paddock;
using namespace paddock::test;

namespace {

MockReply runs(const QString &command)
{
    return {.calls = {{"Bash", QJsonObject{{"command", command}}}}};
}

bool holdsWriteLock(const QProcess &process)
{
    return runShell(
               "/",
               QString("grep -c ' WRITE %1 .* 120 12[0-7]$' /proc/locks || true").arg(process.processId())) !=
           "0\n";
}

void suspend(const QProcess &process, int signal)
{
    kill(pid_t(process.processId()), signal);
    waitUntil([&] { return isSuspended(process.processId()); });
}

// It takes over a second to import.
void writeLongConversation(const Cli &cli)
{
    const QByteArray pair = R"({"role": "user", "content": "Go"})"
                            "\n"
                            R"({"role": "assistant", "content": "Done"})"
                            "\n";
    cli.home.write("long.jsonl", pair.repeated(20'000));
}

} // namespace

// No Paddock holds up another.
class UnderLoadTest : public QObject {
    Q_OBJECT

private slots:
    void oneThatIsStoppedWithTheLockLetsGoOfIt()
    {
        Cli cli;
        writeLongConversation(cli);
        const auto stopped = cli.start({"import", cli.home.path("long.jsonl")});
        waitUntil([&] { return cli.home.has("paddock.db-commit"); });
        waitUntil([&] {
            kill(pid_t(stopped->processId()), SIGCONT);
            QTest::qWait(2);
            suspend(*stopped, SIGSTOP);
            return holdsWriteLock(*stopped);
        });
        cli.model.say("Done.");
        QCOMPARE(cli.run().status, 0);
        QVERIFY(isSuspended(stopped->processId()));
        QCOMPARE(cli({"threads", "--json"}).lines().size(), 1);
        kill(pid_t(stopped->processId()), SIGCONT);
        QCOMPARE(Cli::finish(*stopped).status, 0);
        QCOMPARE(cli({"threads", "--json"}).lines().size(), 2);
    }

    void ctrlZWaitsForTheLockAndCancelSaysWhyItWaits()
    {
        Cli cli;
        cli.model.setLean(true);
        cli.model.otherwise([](const MockRequest &) { return runs("true"); });
        const auto suspended = cli.start(cli.runArguments({"--mode", "auto", "--max-steps", "100000"}));
        for (int round = 1; round <= 20; ++round) {
            kill(pid_t(suspended->processId()), SIGCONT);
            waitUntil([&, before = cli.model.requestCount()] { return cli.model.requestCount() > before; });
            suspend(*suspended, SIGTSTP);
            QVERIFY(!holdsWriteLock(*suspended));
        }
        const auto waiting = cli.start({"cancel", cli({"threads", "--json"}).thread()});
        QByteArray said;
        waitUntil([&] { return (said += waiting->readAllStandardError()).contains("is suspended"); });
        waiting->terminate();
        QCOMPARE(Cli::finish(*waiting).status, 130);
        kill(pid_t(suspended->processId()), SIGCONT);
        QCOMPARE(Cli::finish(*suspended).status, 130);
    }

    void gcDoesNotWaitForASuspendedOne()
    {
        Cli cli;
        cli.model.reply(runs("touch a"));
        cli.model.say("Done.");
        QCOMPARE(cli.run({"--mode", "auto"}).status, 0);
        QProcess holder;
        holder.start("flock", {"--shared", "--no-fork", cli.home.path("snapshots/use.lock"), "cat"});
        holder.write("holding");
        QVERIFY(holder.waitForReadyRead());
        suspend(holder, SIGSTOP);
        const CliResult refused = cli({"gc"});
        holder.kill();
        holder.waitForFinished();
        QCOMPARE(refused.status, 1);
        QVERIFY_CONTAINS(refused.err, "suspended");
        QCOMPARE(cli({"gc"}).status, 0);
    }

    void anImportThatIsInterruptedLeavesNothing()
    {
        const Cli cli;
        writeLongConversation(cli);
        const auto journal = must(Journal::open(cli.home.path("paddock.db")));
        const auto events = [&] { return must(journal->database().integer("SELECT count(*) FROM events")); };
        const auto importing = cli.start({"import", cli.home.path("long.jsonl")});
        waitUntil([&] { return events() > 0; });
        importing->terminate();
        QCOMPARE(Cli::finish(*importing).status, 130);
        QCOMPARE(cli({"threads", "--json"}).lines().size(), 0);
        QCOMPARE(cli({"gc"}).status, 0);
        QCOMPARE(events(), 0);
    }

    void aReadOnlyDataFolderCanBeShownAndExported_data()
    {
        QTest::addColumn<bool>("isOpenElsewhere");
        QTest::newRow("closed") << false;
        QTest::newRow("open") << true;
    }
    void aReadOnlyDataFolderCanBeShownAndExported()
    {
        QFETCH(bool, isOpenElsewhere);
        Cli cli;
        const auto journal = isOpenElsewhere ? must(Journal::open(cli.home.path("paddock.db"))) : nullptr;
        cli.model.say("The answer.");
        const QString thread = cli.run().thread();
        const auto readOnly = [&](const QString &arguments) {
            return runShell("/",
                            QString("PADDOCK_HOME=%1 bwrap --dev-bind / / --ro-bind %1 %1 %2 %3 2>&1 || true")
                                .arg(cli.home.path(), programPath("paddock"), arguments));
        };
        QVERIFY_CONTAINS(readOnly("show " + thread), "The answer.");
        QVERIFY_CONTAINS(readOnly("export " + thread), "The answer.");
        QVERIFY_CONTAINS(readOnly("rename " + thread + " Other"), "Make its folder writable");
    }
};

QTEST_GUILESS_MAIN(UnderLoadTest)
#include "UnderLoadTest.moc"
