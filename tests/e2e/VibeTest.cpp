#include "core/undo/Undo.h"
#include "tests/support/core/Calls.h"
#include "tests/support/core/Cli.h"
#include "tests/support/core/InstalledAgents.h"
#include "tests/support/core/Rig.h"
#include "tests/support/sandbox/FolderDump.h"

using namespace paddock;
using namespace paddock::test;

namespace {

constexpr auto realKey = "made-up-key-7f3a9c41";

MockReply runs(const QString &command)
{
    return {.calls = {{"bash", QJsonObject{{"command", command}}}}};
}

void start(Rig &rig, QJsonObject options = {})
{
    rig.model.setLenient();
    rig.model.requireKey(realKey);
    options["agent"] = "vibe";
    rig.start(options);
}

} // namespace

// The real Mistral Vibe in the sandbox, by its preset, against a mock model.
class VibeTest : public QObject {
    Q_OBJECT

    Folder m_programs;

private slots:
    void initTestCase()
    {
        SKIP_WITHOUT_AGENTS();
        if (newerPeer("vibe-acp").isEmpty())
            QSKIP("Vibe is not installed for the tests; run ./dev peers");
        QFile::link(newerPeer("vibe-acp"), m_programs.path("vibe-acp"));
        qputenv("PATH", m_programs.path().toUtf8() + ':' + qgetenv("PATH"));
        qputenv("OPENAI_API_KEY", realKey);
        qputenv("ANTHROPIC_API_KEY", realKey);
    }

    void anApprovalADenialACancelAndAnUndo()
    {
        Rig rig;
        start(rig);
        rig.workspace.write("a.txt", "old\n");
        rig.model.reply(
            {.text = "I will edit it.",
             .calls = {{"edit", R"({"file_path": "a.txt", "old_string": "old", "new_string": "new"})"}}});
        rig.model.reply(runs("touch denied"));
        rig.model.call(
            "todo",
            R"({"action": "write", "todos": [{"id": "1", "content": "Wait", "status": "in_progress"}]})");
        rig.model.reply(runs("touch begun; sleep 4321"));
        QCOMPARE(rig.prompt().message, "Waiting for your answer.");
        QVERIFY_CONTAINS(rig.pending().first().preview["diff"].toString(), "+new");
        QCOMPARE(rig.workspace.read("a.txt"), "old\n");

        QCOMPARE(rig.approve().reason, EndReason::Paused);
        QCOMPARE(rig.workspace.read("a.txt"), "new\n");
        QCOMPARE(rig.pending().first().input["command"], "touch denied");
        QCOMPARE(rig.deny("Use the other name").reason, EndReason::Paused);
        QVERIFY_CONTAINS(rig.model.lastRequest().userTexts().join(""), "Use the other name");

        auto run = rig.session().resume({{rig.pending().first().id, Decision::Approve}});
        waitUntil([&] { return rig.workspace.has("begun"); });
        must(rig.session().cancel());
        QCOMPARE(must(std::move(run)).reason, EndReason::Cancelled);
        waitUntil([] { return descendantsNamed("4321").isEmpty(); });

        const Timeline timeline = rig.timeline();
        QCOMPARE(timeline.totals().steps, 4);
        QCOMPARE(timeline.calls()[0].snapshotAfter->files.first().path, "a.txt");
        QCOMPARE(timeline.calls()[1].status(), CallStatus::Denied);
        QCOMPARE(std::ranges::count(timeline.calls(), CallKind::Plan,
                                    [](const Call &call) { return call.request.shape().kind; }),
                 1);
        QCOMPARE(rig.all<event::Assistant>().first().text, "I will edit it.");
        QCOMPARE(must(rig.engine().journal().exchange(timeline.calls()[0].requestEvent)).request,
                 rig.model.requests().first().bytes);

        must(undoChanges(rig.session(), {}));
        QCOMPARE(runShell(rig.workspace.path(), "ls -A; cat a.txt"), "a.txt\nold\n");
        rig.model.say("I see.");
        QCOMPARE(rig.prompt("Thanks").reason, EndReason::Finished);
        QVERIFY_CONTAINS(rig.model.lastRequest().toolResults().join(""), "a.txt");
    }

    void theKeyCannotBeFoundFromInside()
    {
        Rig rig;
        start(rig, {{"mode", "auto"}});
        // The search goes by halves, so that it cannot find itself; the placeholder shows that it works.
        rig.model.reply(runs("grep -rlsa -e 'up-key-7f3[a]9c41' /proc/[0-9]*/environ /proc/[0-9]*/cmdline ~ "
                             "/tmp /run /etc . > found; "
                             "grep -lsa 'PADDOCK_KEY=paddock[-]' /proc/[0-9]*/environ > placeholder; cat "
                             "/proc/net/dev > network"));
        rig.model.say("Done.");
        QCOMPARE(rig.prompt().reason, EndReason::Finished);
        QCOMPARE(rig.workspace.read("found"), "");
        QVERIFY_CONTAINS(rig.workspace.read("placeholder"), "/environ");
        QCOMPARE(rig.workspace.read("network").count(':'), 1);
        QCOMPARE(rig.model.lastRequest().headers["authorization"], QByteArray("Bearer ") + realKey);
        QCOMPARE(runShell(rig.home.path(), QString("grep -rl %1 . || true").arg(realKey)), "");
    }

    void eachProtocolServes_data()
    {
        QTest::addColumn<QString>("provider");
        QTest::newRow("anthropic") << "anthropic";
        QTest::newRow("responses") << "openai-responses";
    }
    void eachProtocolServes()
    {
        QFETCH(QString, provider);
        Rig rig;
        start(rig, {{"mode", "auto"}, {"model", rig.model.choice(provider)}, {"maxSteps", 1}});
        rig.model.reply(runs("touch made"));
        QVERIFY_CONTAINS(rig.prompt().message, "--max-steps");
        QVERIFY(rig.workspace.has("made"));
        rig.model.say("Done.");
        QCOMPARE(rig.resume().reason, EndReason::Finished);
        QCOMPARE(rig.model.lastRequest().protocol(), provider);
        QCOMPARE(rig.timeline().totals().usage.output, 20);
    }

    void anApprovalFromAnotherProcessRunsWithoutAskingTheModelAgain()
    {
        Cli cli;
        cli.model.setLenient();
        cli.model.reply(runs("echo once >> log"));
        cli.model.say("Done.");
        const CliResult asked = cli.run({"--agent", "vibe"});
        QCOMPARE(asked.status, 3);
        const CliResult approved = cli({"resume", asked.thread(), "--approve", asked.interrupt(), "--json"});
        QCOMPARE(approved.status, 0);
        QCOMPARE(cli.workspace.read("log"), "once\n");
        QCOMPARE(cli.model.requestCount(), 2);
        QCOMPARE(approved.lines("tool_result").size(), 1);

        cli.model.say("Still here.");
        QCOMPARE(cli({"run", "--thread", asked.thread(), "More"}).status, 0);
        QCOMPARE(cli.model.lastRequest().toolResults().size(), 1);
        QCOMPARE(cli.model.lastRequest().userTexts().last(), "More");
    }

    void theCallsOfAStepWaitForEachOthersAnswers()
    {
        Cli cli;
        cli.model.setLenient();
        cli.model.reply(
            {.calls = runs("sleep 1; touch a").calls + runs("touch b").calls + runs("touch c").calls});
        cli.model.say("Done.");
        const CliResult asked = cli.run({"--agent", "vibe"});
        const auto id = [&](int place) { return asked.lines("interrupt").value(place)["id"].toString(); };
        QCOMPARE(cli({"resume", asked.thread(), "--approve", id(0)}).status, 3);
        cli.workspace.write("mine", "");
        QCOMPARE(cli({"resume", asked.thread(), "--deny", id(1), "--approve", id(2)}).status, 0);
        QCOMPARE(runShell(cli.workspace.path(), "ls"), "a\nc\nmine\n");
        QCOMPARE(cli({"undo", asked.thread()}).status, 0);
        QCOMPARE(runShell(cli.workspace.path(), "ls"), "mine\n");
    }

    void attemptsAreCheckedInCopies()
    {
        Cli cli;
        cli.model.setLenient();
        cli.model.otherwise([](const MockRequest &request) {
            const bool wasSentBack = request.userTexts().last().contains("check failed");
            return wasSentBack && request.toolResults().isEmpty() ? runs("touch fixed") : MockReply{"Done."};
        });
        const QList<QJsonObject> attempts =
            cli.run({"--agent", "vibe", "--mode", "auto", "--attempts", "2", "--check", "ls fixed"})
                .lines("attempt");
        QCOMPARE(attempts.size(), 2);
        QVERIFY(attempts[0]["ok"] == true && attempts[1]["ok"] == true && !cli.workspace.has("fixed"));
        QCOMPARE(cli({"apply", attempts[0]["thread"].toString()}).status, 0);
        QVERIFY(cli.workspace.has("fixed"));
    }
};

int main(int argc, char **argv)
{
    isolateForAgents();
    const QCoreApplication application(argc, argv);
    VibeTest test;
    return QTest::qExec(&test, argc, argv);
}

#include "VibeTest.moc"
