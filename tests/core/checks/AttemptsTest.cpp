#include "core/attempts/Attempts.h"
#include "base/System.h"
#include "tests/support/core/Calls.h"
#include "tests/support/sandbox/FolderDump.h"

using namespace paddock;
using namespace paddock::test;

namespace {

struct Race : Rig {
    // Each model runs its command and finishes. One without a command holds its reply back.
    QMap<QString, QString> commands;

    explicit Race(QJsonObject options = {}, const QJsonObject &config = {})
    {
        configure(config);
        options.insert("mode", options.value("mode").toString("auto"));
        start(options);
        model.otherwise([this](const MockRequest &request) {
            const QString command = commands.value(request.json()["model"].toString());
            if (request.messages().last()["role"] == "tool" ||
                request.userTexts().last().contains("check failed"))
                return MockReply{"Done."};
            return command.isEmpty() ? MockReply{.text = "Thinking", .held = true}
                                     : MockReply{.calls = {{"Bash", QJsonObject{{"command", command}}}}};
        });
    }
    void queue(const QStringList &models, AttemptsRequest request = {{"Go"}})
    {
        for (const QString &name : models)
            request.options.append({{"model", QJsonObject{{"name", name}}}});
        must(queueAttempts(engine(), threadId(), request, {}));
    }
    Task<Result<Standings>> run() { return runAttempts(engine(), threadId()); }
};

QString inWords(const Standings &standings)
{
    QStringList words;
    for (const Standing &one : standings.ranked)
        words.append(one.thread.settings.model.name + ' ' + one.stateInWords());
    return words.join(", ");
}

} // namespace

class AttemptsTest : public QObject {
    Q_OBJECT

private slots:
    void theyAreRankedByCheckThenSizeThenCost()
    {
        const auto priced = [](int dollars) {
            return QJsonObject{{"price", QJsonObject{{"input", dollars}, {"output", dollars}}}};
        };
        Race rig({{"check", "seq 99 > built; grep -q 1 answer"}, {"checkRetries", 0}},
                 {{"models", QJsonObject{{"dear", priced(9)}, {"cheap", priced(1)}, {"long", priced(0)}}}});
        rig.commands = {{"wrong", "touch answer"},
                        {"long", "seq 5 > answer"},
                        {"dear", "seq 1 > answer"},
                        {"cheap", "seq 1 > answer"}};
        rig.queue({"wrong", "long", "dear", "cheap"});
        rig.workspace.write("later", "");
        const Standings standings = must(rig.run());
        QCOMPARE(inWords(standings), "cheap Passed, dear Passed, long Passed, wrong Failed the check");
        const Standing &best = standings.ranked.first();
        QCOMPARE(QList<qint64>({best.number, best.spent.steps, best.size.added}), QList<qint64>({4, 2, 1}));
        QVERIFY(!rig.workspace.has("answer") && !QFile::exists(best.thread.settings.workspace + "/later"));
        QCOMPARE(rig.engine().openSessions().size(), 1);
        QCOMPARE(inWords(must(standingsOf(rig.engine(), best.thread.id))), inWords(standings));
        must(applyToOrigin(*must(rig.engine().session(best.thread.id))));
        QCOMPARE(rig.workspace.read("answer"), "1\n");
    }

    void theyStartFromAPastStep()
    {
        Race rig;
        rig.commands = {{"mock", "echo 1 >> log"}, {"other", "echo other >> log"}};
        rig.prompt("First");
        rig.prompt("Second");
        rig.queue({"other", "other"}, {.snapshot = rig.timeline().snapshots().at(1).id});
        for (const Standing &one : must(rig.run()).ranked) {
            QCOMPARE(must(loadFile(one.thread.settings.workspace + "/log")), "1\nother\n");
            QCOMPARE(one.spent.steps, 2);
        }
        QVERIFY(!rig.model.lastRequest().bytes.contains("Second"));
        rig.workspace.write("mine", "");
        must(applyToOrigin(*must(
            rig.engine().session(must(standingsOf(rig.engine(), rig.threadId())).ranked.first().thread.id))));
        QCOMPARE(rig.workspace.read("log") + rig.workspace.read("mine"), "1\nother\n");
    }

    void onlyAnAttemptsOwnWorkCountsAndWeakerTestsLose()
    {
        Race rig({{"check", "sh tests/t.sh && test -e ~/cache"}, {"checkRetries", 0}},
                 {{"attemptsAtOnce", QJsonObject{{"bwrap", 1}}}});
        rig.workspace.write("tests/t.sh", "test -e fix\n");
        runShell(rig.workspace.path(), "git init -q; echo build > .gitignore");
        rig.commands = {{"mock", "seq 50 > feature; touch ~/cache"},
                        {"guts", ": > tests/t.sh"},
                        {"deletes", "seq 2 > fix; rm feature"},
                        {"builds", "seq 2 > fix; seq 99 > build"}};
        rig.prompt();
        rig.queue({"guts", "deletes", "builds"});
        QCOMPARE(inWords(must(rig.run())), "builds Passed, deletes Passed, guts Passed");
        rig.queue({"guts", "builds", "deletes"}, {{"Go"}, {}, true});
        QCOMPARE(inWords(must(rig.run())), "builds Passed, guts Passed, deletes Stopped");
    }

    void theFirstPassStopsTheRest()
    {
        Race rig({{"check", "test -e answer"}}, {{"attemptsAtOnce", QJsonObject{{"bwrap", 2}}}});
        rig.commands = {{"quick", "touch answer"}};
        rig.queue({"slow", "quick", "queued"}, {{"Go"}, {}, true});
        QCOMPARE(inWords(must(rig.run())), "quick Passed, slow Stopped, queued Stopped");
        QCOMPARE(inWords(must(rig.run())), "quick Passed, slow Stopped, queued Stopped");
        QCOMPARE(rig.model.requestCount(), 3);
    }

    void oneBudgetCoversThemAll()
    {
        Race rig({{"maxTokens", 2500}}, {{"attemptsAtOnce", QJsonObject{{"openai", 1}}}});
        rig.model.otherwise(
            [](const MockRequest &) { return MockReply{.text = "Done.", .inputTokens = 1000}; });
        rig.queue({"a", "b", "c", "d", "e"});
        QCOMPARE(inWords(must(rig.run())), "a Finished, b Finished, c Finished, d At a limit, e At a limit");
        QCOMPARE(inWords(must(rig.run())), "a Finished, b Finished, c Finished, d Finished, e Finished");
    }

    void oneStopEndsThemAndTheQueueOutlivesARestart()
    {
        Race rig({}, {{"attemptsAtOnce", QJsonObject{{"bwrap", 2}}}});
        rig.commands = {{"a", "echo a >> log"}};
        rig.queue({"a", "b", "c", "d"});
        rig.restart();
        auto run = rig.run();
        waitUntil([&] { return rig.model.requestCount() == 4 && rig.model.heldStreams() == 2; });
        must(stopAttempts(rig.engine(), rig.threadId()));
        QCOMPARE(inWords(must(std::move(run))), "a Finished, b Stopped, c Stopped, d Stopped");
        QCOMPARE(rig.model.requestCount(), 4);
        rig.restart();
        rig.commands = {{"b", "echo b >> log"}, {"c", "echo c >> log"}, {"d", "echo d >> log"}};
        for (const Standing &one : must(rig.run()).ranked)
            QCOMPARE(QString(must(loadFile(one.thread.settings.workspace + "/log"))),
                     one.thread.settings.model.name + '\n');
    }

    void anApprovalGivesUpItsTurn()
    {
        Race rig({{"mode", "ask"}}, {{"attemptsAtOnce", QJsonObject{{"bwrap", 1}}}});
        rig.commands = {{"a", "touch a"}, {"b", "touch b"}};
        rig.queue({"a", "b"});
        const Standings standings = must(rig.run());
        QCOMPARE(inWords(standings), "a Waiting, b Waiting");
        const QString second = standings.ranked.last().thread.id;
        must(must(rig.engine().session(second))
                 ->resume({{must(rig.engine().journal().pendingInterruptsOf(second)).first().id,
                            Decision::Approve}}));
        QCOMPARE(inWords(must(standingsOf(rig.engine(), rig.threadId()))), "b Finished, a Waiting");
    }

    void aRateLimitSlowsThemAllAndFailsNone()
    {
        Race rig({}, {{"providers", QJsonObject{{"openai", QJsonObject{{"retries", 1}}}}}});
        int refusals = 0;
        rig.model.otherwise([&](const MockRequest &) {
            MockReply refusal = MockReply::error(429, "Too many requests");
            refusal.headers["Retry-After-Ms"] = "1";
            return rig.model.heldStreams() < 2 ? MockReply{.text = "Done.", .held = true}
                                               : (++refusals, refusal);
        });
        rig.queue(QStringList(12, "m"));
        auto run = rig.run();
        waitUntil([&] { return refusals > 0; });
        waitUntil([&] {
            rig.model.release();
            return run.isReady();
        });
        QCOMPARE(inWords(must(std::move(run))).count("Finished"), 12);
    }

    void aLaneNarrowsToWhatTheServerTakes()
    {
        const auto lane = Scheduler().lane("server");
        QList<Lane::Slot> inside;
        for (int index = 0; index < 5; ++index)
            inside.append(await(lane->enter({})));
        for (int refused = 0; refused < 3; ++refused) {
            QVERIFY(lane->narrow({}));
            inside.removeLast();
        }
        auto next = lane->enter({});
        QVERIFY(!next.isReady());
        inside.removeLast();
        const Lane::Slot slot = await(std::move(next));
        QVERIFY(slot && !lane->hasRoom());
        for (int success = 0; success < 3; ++success)
            lane->widen();
        QVERIFY(lane->hasRoom());
    }

    void aBadChoiceLeavesNoFork()
    {
        Race rig;
        const auto queued = await(
            queueAttempts(rig.engine(), rig.threadId(), {{"Go"}, {{}, {{"deny", QJsonArray{"Bash("}}}}}, {}));
        QVERIFY(!queued);
        QCOMPARE(must(rig.engine().journal().threads()).size(), 1);
    }
};

QTEST_GUILESS_MAIN(AttemptsTest)
#include "AttemptsTest.moc"
#include <QTest>
