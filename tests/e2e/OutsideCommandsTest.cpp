#include "tests/support/core/Cli.h"
#include "tests/support/core/InstalledAgents.h"

#include "tests/support/core/Killer.h"

#include <QElapsedTimer>
#include <QTest>

using namespace paddock;
using namespace paddock::test;

class OutsideCommandsTest : public QObject {
    Q_OBJECT

public:
    static void initMain() { isolateForAgents(); }

private slots:
    void initTestCase() { SKIP_WITHOUT_AGENTS(); }

    void aKillOfPaddockRepeatsNothing_data()
    {
        QTest::addColumn<QString>("agent");
        for (const char *agent : {"claude-code", "codex"})
            QTest::newRow(agent) << QString(agent);
    }
    void aKillOfPaddockRepeatsNothing()
    {
        QFETCH(QString, agent);
        const InstalledAgents installed;
        const AgentScript script{agent};
        Cli cli;
        cli.environment.insert("ANTHROPIC_API_KEY", "made-up-key");
        cli.model.setLenient();
        cli.model.reply({.calls = {script.command("echo a >> log; sleep 600")}});
        cli.model.say("Done.");
        const CliResult asked = cli.run({"--agent", agent});
        QCOMPARE(asked.status, 3);

        const auto running = cli.start({"resume", asked.thread(), "--approve", asked.interrupt()});
        waitUntil([&] { return cli.workspace.has("log"); });
        running->kill();
        Cli::finish(*running);
        const CliResult unsure = cli({"resume", asked.thread(), "--json"});
        QCOMPARE(unsure.lines("interrupt").value(0)["kind"], "unknown-outcome");
        QCOMPARE(cli({"resume", asked.thread(), "--deny", unsure.interrupt()}).status, 0);
        QCOMPARE(cli.workspace.read("log"), "a\n");
        QVERIFY_CONTAINS(cli.model.lastRequest().lastToolResult(), "outcome is unknown");
        QCOMPARE(cli.model.rejections(), QStringList());

        // Its program ends with it.
        cli.model.reply({.text = "Thinking", .held = true});
        const auto streaming = cli.start({"run", "--thread", asked.thread(), "More"});
        waitUntil([&] { return cli.model.heldStreams() == 1; });
        streaming->kill();
        Cli::finish(*streaming);
        waitUntil([&] { return cli.model.heldStreams() == 0; });
        QCOMPARE(cli({"undo", asked.thread(), "--all"}).status, 0);
        QVERIFY(!cli.workspace.has("log"));
    }

    // PADDOCK_KILLS and PADDOCK_SEED are as for CrashTest, with a twentieth of the kills.
    void killsAtRandomMomentsRepeatNothing_data() { aKillOfPaddockRepeatsNothing_data(); }
    void killsAtRandomMomentsRepeatNothing()
    {
        QFETCH(QString, agent);
        const InstalledAgents installed;
        const AgentScript script{agent};
        Killer killer(quint32(qEnvironmentVariableIntValue("PADDOCK_SEED")));
        for (int spanMs = 0;
             killer.kills < std::max(2, qEnvironmentVariableIntValue("PADDOCK_KILLS") / 20);) {
            Cli cli;
            cli.environment.insert("ANTHROPIC_API_KEY", "made-up-key");
            cli.model.setLenient();
            cli.model.otherwise([&](const MockRequest &request) {
                const qsizetype step = request.toolResults().size();
                return step < 4 ? MockReply{.calls = {script.command(QString("echo %1 >> log").arg(step))}}
                                : MockReply{"Done."};
            });
            QElapsedTimer timer;
            timer.start();
            const QStringList first = cli.runArguments({"--agent", agent, "--mode", "auto"});
            CliResult last = spanMs == 0 ? cli(first) : killer.atRandom(cli, first, "paddock", spanMs);
            spanMs = spanMs == 0 ? int(timer.elapsed()) : spanMs;
            const QString thread = cli({"threads", "--json"}).thread();
            for (int launches = 0; last.status != 0 && !thread.isEmpty(); ++launches) {
                QVERIFY2(launches < 5, qPrintable(last.err));
                last = cli(QStringList{"resume", thread, "--json"} +
                           (last.status == 3 ? QStringList{"--deny", last.interrupt()} : QStringList()));
            }
            QStringList steps = QString(cli.workspace.read("log")).split('\n', Qt::SkipEmptyParts);
            QCOMPARE(steps.removeDuplicates(), 0);
            QCOMPARE_GE(steps.size(), thread.isEmpty() ? 0 : 3);
            QCOMPARE(cli.model.rejections(), QStringList());
            waitUntil([&] { return processesUsing(cli.workspace.path()).isEmpty(); });
        }
        qInfo("%d kills", killer.kills);
    }

    void theBuiltInAgentsServerIsNotPassedOn()
    {
        const InstalledAgents installed;
        Cli cli;
        cli.home.write("config.json", jsonText(QJsonObject{{"model", cli.model.choice()}}));
        const CliResult run = cli({"run", "--agent", "codex", "Go"});
        QCOMPARE(run.status, 1);
        QVERIFY_CONTAINS(run.err + run.out, "codex login");
        QCOMPARE(cli.model.requestCount(), 0);
        QVERIFY_CONTAINS(cli({"models", "--agent", "claude-code"}).err, "claude auth login");
        cli.environment.insert("ANTHROPIC_API_KEY", "made-up-key");
        QVERIFY_CONTAINS(cli({"models", "--agent", "claude-code"}).out, "/compact");
    }
};

QTEST_GUILESS_MAIN(OutsideCommandsTest)
#include "OutsideCommandsTest.moc"
