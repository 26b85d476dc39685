#include "tests/support/core/Cli.h"

#include <QTest>

using namespace paddock;
using namespace paddock::test;

namespace {

// Each model writes its own name.
MockReply signs(const MockRequest &request)
{
    const QString command = "echo " + request.json()["model"].toString() + " >> answer";
    return request.toolResults().isEmpty()
               ? MockReply{.calls = {{"Bash", QJsonObject{{"command", command}}, "signs"}}}
               : MockReply{"Done."};
}

} // namespace

class CheckCommandsTest : public QObject {
    Q_OBJECT

private slots:
    void aCheckDecidesTheStatusAndBisectNamesTheCall()
    {
        Cli cli;
        cli.model.otherwise(signs);
        const CliResult failed = cli.run({"--mode", "auto", "--check", "! cat answer"});
        QCOMPARE(failed.status, 4);
        const QList<QJsonObject> checks = failed.lines("checked");
        QCOMPARE(checks.size(), 4);
        QVERIFY(checks[0]["ok"] == false && checks[0]["exitCode"] == 1 &&
                checks[0]["output"].toString().contains("mock"));

        const QJsonObject culprit = cli({"bisect", failed.thread(), "--json"}).lines("culprit").value(0);
        QVERIFY(culprit["call"] == "signs" && culprit["snapshot"] == failed.lines("snapshot").at(1)["id"]);
        QVERIFY_CONTAINS(cli({"bisect", failed.thread(), "--check", "true"}).err, "still passes");
        QCOMPARE(cli({"resume", failed.thread(), "--check", "true"}).status, 0);
        QCOMPARE(cli.run({"--check-retries", "-1"}).status, 2);

        QCOMPARE(cli({"export", failed.thread(), "--format", "json", "--output", cli.home.path("out.json")})
                     .status,
                 0);
        const QString imported = cli({"import", cli.home.path("out.json"), "--json"}).thread();
        QCOMPARE(cli({"show", imported, "--json"}).lines("checked").size(), 5);
    }

    void modelsAreDealtOutAndTheBestComesFirst()
    {
        Cli cli;
        cli.model.otherwise(signs);
        const QStringList options{"--mode", "auto",    "--attempts", "3",      "--check-retries",
                                  "0",      "--model", "b",          "--check"};
        const CliResult result = cli.run(options + QStringList("grep b answer"));
        QCOMPARE(result.status, 0);
        QStringList ranks;
        for (const QJsonObject &line : result.lines("attempt"))
            ranks << QString("%1 %2 %3")
                         .arg(line["rank"].toInt())
                         .arg(line["model"].toString(), line["ok"].toBool() ? "ok" : "no");
        QCOMPARE(ranks.join(", "), "1 b ok, 2 mock no, 3 mock no");
        QCOMPARE(result.lines().last()["type"], "end");
        QCOMPARE(cli({"attempts", result.thread(), "--json"}).lines("attempt"), result.lines("attempt"));
        QCOMPARE(cli({"apply", result.lines("attempt").first()["thread"].toString()}).status, 0);
        QCOMPARE(cli.workspace.read("answer"), "b\n");
        QCOMPARE(cli.run(options + QStringList("false")).status, 4);
        QCOMPARE(cli.run({"--attempts", "2"}).status, 3);
        QCOMPARE(cli.run({"--attempts", "101"}).status, 2);
    }

    void theBudgetAndTheRulesOutlastAProcess()
    {
        Cli cli;
        cli.model.otherwise(signs);
        const CliResult paused = cli.run({"--attempts", "2", "--max-tokens", "100000"});
        const QString first = paused.lines("attempt").first()["thread"].toString();
        const qint64 one = cli({"show", first, "--json"})
                               .lines("assistant")
                               .first()["usage"]
                               .toObject()["input"]
                               .toInteger();
        const QString approval = cli({"show", first, "--json"}).interrupt();
        QCOMPARE(cli({"resume", first, "--approve", approval, "--max-tokens", QString::number(one * 3 / 2)})
                     .status,
                 4);
        const CliResult again = cli({"resume", paused.thread(), "--max-tokens", "100000", "--json"});
        QCOMPARE(again.lines("attempt").first()["ok"], true);
        const QString fork = cli({"fork", paused.thread(), "--json"}).thread();
        QCOMPARE(cli({"cancel", fork}).status, 0);
    }

    void attemptsGoOnAfterAKillAndStopTogether()
    {
        Cli cli;
        cli.home.write("config.json", "{\"attemptsAtOnce\": {\"bwrap\": 2}}");
        cli.model.otherwise([](const MockRequest &request) {
            return request.toolResults().isEmpty() ? signs(request)
                                                   : MockReply{.text = "Thinking", .held = true};
        });
        const auto killed = cli.start(cli.runArguments({"--mode", "auto", "--attempts", "3"}));
        waitUntil([&] { return cli.model.heldStreams() == 2; });
        killed->kill();
        const QString thread = Cli::finish(*killed).thread();
        waitUntil([&] { return cli.model.heldStreams() == 0; });

        const auto stopped = cli.start({"resume", thread});
        waitUntil([&] { return cli.model.heldStreams() == 2; });
        QCOMPARE(cli({"cancel", thread}).status, 0);
        QCOMPARE(Cli::finish(*stopped).status, 130);

        cli.model.otherwise(signs);
        const QList<QJsonObject> attempts = cli({"resume", thread, "--json"}).lines("attempt");
        QCOMPARE(attempts.size(), 3);
        for (const QJsonObject &attempt : attempts)
            QVERIFY(attempt["ok"] == true && attempt["added"] == 1);
    }
};

QTEST_GUILESS_MAIN(CheckCommandsTest)
#include "CheckCommandsTest.moc"
