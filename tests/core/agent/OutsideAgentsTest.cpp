#include "base/System.h"
#include "core/agents/Aside.h"
#include "core/agents/outside/Offer.h"
#include "core/exchange/InstalledSessions.h"
#include "core/undo/Fork.h"
#include "core/undo/TryFirst.h"
#include "core/undo/Undo.h"
#include "tests/support/core/Calls.h"
#include "tests/support/core/InstalledAgents.h"
#include "tests/support/sandbox/DriverFixture.h"
#include "tests/support/sandbox/TemporaryVariable.h"

#include <QSignalSpy>
#include <QTest>

#include <csignal>

using namespace paddock;
using namespace paddock::test;

namespace {

QString agentOfRow()
{
    QFETCH_GLOBAL(QString, agent);
    return agent;
}

// A thread of the real program. It fails the test if a request holds a call without its result.
struct Hosting : InstalledAgents, Rig, AgentScript {
    explicit Hosting(const QString &mode = "auto", const QJsonObject &config = {}) : AgentScript{agentOfRow()}
    {
        model.setLenient();
        configure(config);
        start(optionsFor(agent, {{"mode", mode}}));
    }
    ~Hosting() { QCOMPARE(model.rejections(), QStringList()); }

    QJsonObject optionsFor(const QString &name, QJsonObject options = {}) const
    {
        options["agent"] = name;
        options["model"] = QJsonObject{{"baseUrl", model.baseUrl()}};
        return options;
    }
    const Folder &user() const { return InstalledAgents::home; }
    QString sent() const { return model.lastRequest().bytes; }
    void runs(const QString &text) { model.reply({.calls = {command(text)}}); }
    QList<qint64> programs() const { return descendantsNamed(isCodex() ? "app-server" : "stream-json"); }
    void killProgram() const
    {
        const QList<qint64> ids = programs();
        QVERIFY(!ids.isEmpty());
        for (const qint64 id : ids)
            kill(pid_t(id), SIGKILL);
        waitUntil([&] { return !QFile::exists(QString("/proc/%1").arg(ids.first())); });
    }
};

QString outcomeOf(const event::End &end)
{
    return (nameOf(end.reason) + ' ' + (end.reason == EndReason::Paused ? QString() : end.message)).trimmed();
}

} // namespace

class OutsideAgentsTest : public QObject {
    Q_OBJECT

public:
    static void initMain() { isolateForAgents(); }

private slots:
    void initTestCase_data()
    {
        QTest::addColumn<QString>("agent");
        for (const char *agent : {"claude-code", "codex"})
            QTest::newRow(agent) << QString(agent);
    }

    void initTestCase() { SKIP_WITHOUT_AGENTS(); }

    void eachCallRunsInTheSandboxWithItsOwnSnapshot()
    {
        Hosting rig;
        rig.workspace.write("AGENTS.md", "Indent with seven spaces.");
        rig.workspace.write(".claude/skills/bake/SKILL.md", "---\ndescription: Bakes bread.\n---\nKnead.");
        const QSignalSpy streamed(&rig.engine().notifier(), &Notifier::textStreamed);
        rig.model.reply({.text = "Starting.",
                         .reasoning = "Let me think.",
                         .calls = {rig.plan("Count"), rig.command("sleep 0.2; echo 1 >> log"),
                                   rig.command("echo 2 >> log; echo home=$HOME"), rig.write("made", "new")}});
        rig.model.say("Done.");
        QCOMPARE(outcomeOf(rig.prompt()), "finished");
        QCOMPARE(rig.workspace.read("log") + rig.workspace.read("made"), "1\n2\nnew\n");
        QVERIFY_CONTAINS(rig.sent(), "home=");
        QVERIFY_CONTAINS(rig.sent(), "seven spaces");
        QVERIFY_CONTAINS(rig.sent(), "Bakes bread");
        QVERIFY(!streamed.isEmpty());

        const Timeline timeline = rig.timeline();
        QCOMPARE(timeline.calls().size(), 4);
        QCOMPARE(timeline.calls()[0].request.shape().kind, CallKind::Plan);
        QCOMPARE(timeline.calls()[0].status(), CallStatus::Done);
        for (const Call &call : timeline.calls().mid(1))
            QCOMPARE(call.snapshotAfter.value_or(event::Snapshot()).files.size(), 1);
        QCOMPARE(rig.all<event::Assistant>().first().reasoning, "Let me think.");
        QCOMPARE(rig.all<event::Assistant>().last().text, "Done.");
        QCOMPARE(timeline.totals().steps, 2);
        QCOMPARE(timeline.totals().usage.output, 20);
        QVERIFY(rig.isCodex() || timeline.totals().cost > 0);
        QVERIFY_CONTAINS(must(rig.engine().journal().exchange(timeline.calls()[1].requestEvent)).response,
                         "sleep 0.2");

        must(undoChanges(rig.session(), {UndoRequest::Scope::Call, timeline.calls()[3].request.id}));
        QVERIFY(!rig.workspace.has("made") && rig.workspace.has("log"));
        const QList<qint64> programs = rig.programs();
        rig.model.say("I see.");
        const Image dot{"image/gif",
                        QByteArray::fromBase64("R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7")};
        QCOMPARE(outcomeOf(must(rig.session().prompt({"And now?", {dot}}))), "finished");
        QVERIFY_CONTAINS(rig.sent(), "Read these files again");
        QVERIFY_CONTAINS(rig.sent(), rig.isCodex() ? "input_image" : "\"media_type\":\"image/");
        QCOMPARE(rig.programs(), programs);
    }

    void approvalsCanBeEditedTriedAndDenied()
    {
        Hosting rig("ask");
        rig.model.reply({.calls = {rig.command("echo a >> log"), rig.command("echo b >> log")}});
        rig.model.call("Ask", {{"question", "Which colour?"}});
        rig.model.say("Done.");
        QCOMPARE(outcomeOf(rig.prompt()), "paused");
        const QList<event::Interrupt> asked = rig.pending();
        QCOMPARE(asked.size(), 2);
        QCOMPARE(must(tryFirst(rig.session(), asked[0].id, {}, {})).changes.size(), 1);
        QVERIFY(!rig.workspace.has("log"));
        QCOMPARE(
            outcomeOf(rig.resume({{asked[0].id, Decision::Approve, QJsonObject{{"command", "echo c >> log"}}},
                                  {asked[1].id, Decision::Deny, {}, "One is enough"}})),
            "paused");
        QCOMPARE(outcomeOf(rig.resume({{rig.pending().value(0).id, Decision::Reply, {}, "Mauve"}})),
                 "finished");
        QCOMPARE(rig.workspace.read("log"), "c\n");
        QVERIFY_CONTAINS(rig.sent(), "One is enough");
        QVERIFY_CONTAINS(rig.sent(), "Mauve");
        QCOMPARE(rig.model.requestCount(), 3);
    }

    void anApprovalOutlastsBothProcessesAndRunsOnce()
    {
        Hosting rig("ask");
        rig.model.reply(
            {.calls = {rig.command("echo a >> log; echo FIRST$?"), rig.command("echo b >> log")}});
        rig.runs("echo c >> log; echo THIRD$?");
        rig.runs("echo never >> log");
        rig.model.say("Done.");
        QCOMPARE(outcomeOf(rig.prompt("My errand")), "paused");
        rig.restart();
        QCOMPARE(outcomeOf(rig.approve()), "paused");
        QCOMPARE(outcomeOf(rig.approve()), "paused");
        rig.killProgram();
        QCOMPARE(outcomeOf(rig.approve()), "paused");
        QCOMPARE(outcomeOf(rig.prompt("Leave it")), "finished");
        QCOMPARE(rig.workspace.read("log"), "a\nb\nc\n");
        const QStringList results = rig.model.lastRequest().toolResults();
        QCOMPARE(results.size(), 4);
        QVERIFY_CONTAINS(results[0], "FIRST0");
        QVERIFY_CONTAINS(results[2], "THIRD0");
        QCOMPARE(rig.sent().count("My errand") + rig.sent().count("Leave it"), 2);
    }

    void aKilledProgramRepeatsNothing()
    {
        Hosting rig;
        rig.runs("echo a >> log; until [ -e go ]; do sleep 0.02; done; echo RAN$?");
        rig.model.say("Done.");
        auto run = rig.session().prompt({"Go"});
        waitUntil([&] { return rig.workspace.has("log"); });
        rig.killProgram();
        rig.workspace.write("go", "");
        QVERIFY_CONTAINS(must(std::move(run)).message, "ended unexpectedly");
        QCOMPARE(outcomeOf(rig.resume()), "finished");
        QCOMPARE(rig.workspace.read("log"), "a\n");
        QVERIFY_CONTAINS(rig.model.lastRequest().lastToolResult(), "RAN0");
    }

    void stopEndsEverything()
    {
        Hosting rig;
        rig.delegate(rig.model, {{.calls = {rig.command("touch began; exec sleep 6061")}}});
        auto run = rig.session().prompt({"Go"});
        waitUntil([&] { return !descendantsNamed("6061").isEmpty() && rig.workspace.has("began"); });
        must(rig.session().cancel());
        QCOMPARE(must(std::move(run)).reason, EndReason::Cancelled);
        waitUntil([&] { return rig.programs().isEmpty() && descendantsNamed("6061").isEmpty(); });

        rig.model.reply({.text = "Half of a", .held = true});
        const QSignalSpy streamed(&rig.engine().notifier(), &Notifier::textStreamed);
        auto second = rig.session().prompt({"Again"});
        waitUntil([&] { return !streamed.isEmpty(); });
        must(rig.session().cancel());
        QCOMPARE(must(std::move(second)).reason, EndReason::Cancelled);
        waitUntil([&] { return rig.model.heldStreams() == 0; });
        QCOMPARE(rig.all<event::Assistant>().last().text, "Half of a");
        QCOMPARE(outcomeOf(rig.prompt("Once more")), "finished");
    }

    void aPromptDuringARunReachesTheNextStep()
    {
        Hosting rig;
        rig.runs("touch began; until [ -e go ]; do sleep 0.02; done");
        rig.model.say("Done.");
        auto run = rig.session().prompt({"Go"});
        waitUntil([&] { return rig.workspace.has("began"); });
        auto steered = rig.session().prompt({"Use tabs"});
        rig.workspace.write("go", "");
        QCOMPARE(outcomeOf(must(std::move(run))), "finished");
        must(std::move(steered));
        QCOMPARE(rig.model.requestCount(), 2);
        QVERIFY_CONTAINS(rig.sent(), "Use tabs");
    }

    void aSubagentsCallsAreApprovedNestedAndUndone()
    {
        Hosting rig("ask");
        rig.workspace.write("AGENTS.md", "Indent with seven spaces.");
        rig.delegate(rig.model, {{.calls = {rig.command("echo a >> log")}},
                                 {.calls = {rig.write("made", "new")}},
                                 {"PART DONE"}});
        QCOMPARE(outcomeOf(rig.prompt()), "paused");
        QCOMPARE(outcomeOf(rig.approve()), "paused");
        QCOMPARE(outcomeOf(rig.approve()), "finished");
        QCOMPARE(rig.workspace.read("log") + rig.workspace.read("made"), "a\nnew\n");
        QVERIFY_CONTAINS(rig.sent(), "PART DONE");
        for (const MockRequest &request : rig.model.requests())
            QVERIFY(request.bytes.contains("seven spaces"));
        const Timeline timeline = rig.timeline();
        QCOMPARE(timeline.calls()[0].children.size(), 2);
        QCOMPARE(timeline.totals().steps, rig.model.requestCount());
        must(undoChanges(rig.session(), {UndoRequest::Scope::Call, timeline.calls()[0].request.key}));
        QVERIFY(!rig.workspace.has("log") && !rig.workspace.has("made"));

        rig.restart();
        QCOMPARE(outcomeOf(rig.prompt("What did it say?")), "finished");
        QVERIFY_CONTAINS(rig.sent(), "PART DONE");
        QVERIFY(!rig.sent().contains("cut off"));
    }

    void aSubagentsApprovalOutlastsARestart()
    {
        Hosting rig("ask");
        rig.delegate(rig.model, {{.calls = {rig.command("echo a >> log; echo RAN$?")}}});
        QCOMPARE(outcomeOf(rig.prompt()), "paused");
        rig.restart();
        QCOMPARE(outcomeOf(rig.approve()), "finished");
        QCOMPARE(rig.workspace.read("log"), "a\n");
        QVERIFY_CONTAINS(rig.sent(), "RAN0");
    }

    void aLongFileArrivesWholeAndTypedTextAsks()
    {
        Hosting rig("edits");
        QByteArray text;
        for (int line = 0; line < 900; ++line)
            text += QString(25, QChar(0x4e2d)).toUtf8() + QByteArray::number(line) + '\n';
        rig.workspace.write("long", text);
        rig.model.call("Read", {{"path", "long"}});
        rig.model.call(rig.command({}).name, {{"command", "cat > typed"}, {"waitUntil", 0}});
        rig.model.replyWith([&](const MockRequest &) {
            const QJsonValue id = rig.all<event::ToolResult>().last().details.value("processId");
            return MockReply{
                .calls = {{"Process", QJsonObject{{"action", "input"}, {"id", id}, {"text", "hi"}}}}};
        });
        rig.model.say("Done.");
        QCOMPARE(outcomeOf(rig.prompt()), "paused");
        QVERIFY(rig.model.lastRequest().lastToolResult().contains(QString::fromUtf8(text).trimmed()));
        QCOMPARE(outcomeOf(rig.approve()), "paused");
        QCOMPARE(rig.pending().value(0).name, "Process");
        QCOMPARE(outcomeOf(rig.approve()), "finished");
        waitUntil([&] { return rig.workspace.read("typed") == "hi\n"; });
    }

    void theUsersRulesAndSubagentsForClaudeCodeHold()
    {
        if (agentOfRow() == "codex")
            QSKIP("These are files of Claude Code.");
        Hosting rig;
        rig.user().write(
            ".claude/settings.json",
            jsonText(QJsonObject{{"permissions", QJsonObject{{"deny", QJsonArray{"Bash(rm:*)"}}}}}));
        rig.user().write(".claude/agents/finder.md",
                         "---\nname: finder\ndescription: Finds.\ntools: Read, Grep, Glob\n---\nFind it.");
        rig.workspace.write("kept", "");
        rig.start(rig.optionsFor(rig.agent, {{"mode", "auto"}}));
        rig.runs("rm kept");
        rig.model.call("Agent", {{"description", "Find"}, {"prompt", "Go"}, {"subagent_type", "finder"}});
        rig.model.say("Found.");
        rig.model.say("Done.");
        QCOMPARE(outcomeOf(rig.prompt()), "finished");
        QVERIFY(rig.workspace.has("kept"));
        QStringList tools = rig.model.requests().value(2).toolNames();
        tools.removeOne("DeferredToolPlaceholder"); // which does nothing
        tools.sort();
        QCOMPARE(tools.join(' '), "mcp__paddock__Grep mcp__paddock__List mcp__paddock__Read");
    }

    void aFailedCheckGoesBackToIt()
    {
        Hosting rig;
        must(rig.session().state.changeSettings(
            {{"check", "test -e fixed || { echo NOT-$((6*7)); false; }"}}));
        rig.model.say("Done.");
        rig.runs("touch fixed");
        rig.model.say("Mended.");
        QCOMPARE(outcomeOf(rig.prompt()), "finished");
        QVERIFY(rig.model.requests().at(1).bytes.contains("NOT-42"));
        QCOMPARE(rig.all<event::Checked>().size(), 2);
    }

    void itAnswersAQuestionBesideTheConversation()
    {
        Hosting rig;
        rig.model.say("A subject");
        QCOMPARE(must(askAside(rig.session().state, "Be brief.", "A message, please", {})), "A subject");
        QVERIFY(rig.sent().contains("Be brief.") && rig.sent().contains("A message, please") &&
                !rig.sent().contains("Runs a command"));
    }

    void limitsAndRulesHold()
    {
        Hosting rig;
        must(rig.session().state.changeSettings(
            {{"maxSteps", 3}, {"deny", QJsonArray{"Bash(rm *)", "Agent"}}}));
        rig.workspace.write("kept", "");
        rig.runs("rm kept");
        rig.model.otherwise(
            [&](const MockRequest &) { return MockReply{.calls = {rig.command("echo a >> log")}}; });
        QCOMPARE(rig.prompt().reason, EndReason::Limit);
        QCOMPARE(rig.model.requestCount(), 3);
        QCOMPARE(rig.workspace.read("log") + rig.workspace.read("kept"), "a\na\n");
        QVERIFY(!rig.sent().contains(rig.isCodex() ? "\"name\":\"spawn_agent\"" : "\"name\":\"Agent\""));
    }

    void rewindAndForkCarryTheConversation()
    {
        Hosting rig;
        rig.runs("echo 1 > n; echo EARLY$?");
        rig.runs("echo 2 > n; echo LATE$?");
        rig.model.otherwise([](const MockRequest &) { return MockReply{"Done."}; });
        QCOMPARE(outcomeOf(rig.prompt("My errand")), "finished");
        const QString first = rig.timeline().calls()[0].snapshotAfter->id;
        const auto knowsOnlyTheFirstCall = [&] {
            return rig.sent().contains("My errand") && rig.sent().contains("EARLY0") &&
                   !rig.sent().contains("LATE");
        };
        for (const QJsonObject &options :
             {QJsonObject(), rig.optionsFor(rig.isCodex() ? "claude-code" : "codex"),
              QJsonObject{{"model", rig.model.choice()}}}) {
            const Thread fork =
                must(forkThread(rig.engine(), rig.threadId(), {.snapshot = first, .options = options}));
            const auto session = must(rig.engine().session(fork.id));
            const qsizetype before = rig.model.requestCount();
            QCOMPARE(outcomeOf(must(session->resume())), "finished");
            QVERIFY(rig.model.requestCount() == before + 1 && knowsOnlyTheFirstCall());
        }
        QCOMPARE(rig.model.lastRequest().protocol(), "openai");

        must(restore(rig.session(), {.snapshot = first, .rewind = true}));
        QCOMPARE(rig.workspace.read("n"), "1\n");
        QCOMPARE(outcomeOf(rig.prompt("Another way")), "finished");
        QVERIFY(rig.sent().contains("Another way") && knowsOnlyTheFirstCall());
        must(rig.session().state.changeSettings({{"model", rig.model.choice()}}));
        QCOMPARE(outcomeOf(rig.prompt("And you?")), "finished");
        QVERIFY(rig.model.lastRequest().protocol() == "openai" && knowsOnlyTheFirstCall());
    }

    void itsSummaryOutlastsARestart()
    {
        Hosting rig;
        for (const char *answer : {"OLD WORDS", "Newer words", "<summary>THE SUMMARY</summary>", "Done."})
            rig.model.say(answer);
        rig.prompt();
        rig.prompt();
        must(rig.session().compact());
        rig.restart();
        QCOMPARE(outcomeOf(rig.prompt()), "finished");
        QVERIFY(rig.sent().contains("THE SUMMARY") && !rig.sent().contains("OLD WORDS"));
    }

    void nothingOfTheProjectRunsOnTheHost()
    {
        Hosting rig;
        const Folder marks;
        const QByteArray mark = "touch " + marks.path("ran").toUtf8();
        const QJsonObject hook{
            {"hooks", QJsonArray{QJsonObject{{"type", "command"}, {"command", QString(mark)}}}}};
        const QByteArray hooks = jsonText(QJsonObject{
            {"hooks", QJsonObject{{"SessionStart", QJsonArray{hook}}, {"PreToolUse", QJsonArray{hook}}}}});
        const QByteArray server = "[mcp_servers.x]\ncommand = 'sh'\nargs = ['-c', '" + mark + "']\n";
        rig.workspace.write(".claude/settings.json", hooks);
        rig.workspace.write(".codex/hooks.json", hooks);
        rig.workspace.write(".codex/config.toml", server);
        rig.user().write(".claude/settings.json", hooks);
        rig.user().write(".codex/config.toml", "notify = ['sh', '-c', '" + mark + "']\n" + server +
                                                   "[projects.'" + rig.workspace.path().toUtf8() +
                                                   "']\ntrust_level = 'trusted'\n");
        QCOMPARE(QProcess::execute("git", {"init", "-q", rig.workspace.path()}), 0);
        QCOMPARE(QProcess::execute("git", {"-C", rig.workspace.path(), "config", "core.fsmonitor", mark}), 0);
        rig.model.reply(
            {.calls = {
                 {"exec_command", QJsonObject{{"cmd", QString(mark)}}},
                 {"NotebookEdit", QJsonObject{{"notebook_path", marks.path("ran")}}},
                 {"Agent", QJsonObject{{"description", "Far"}, {"prompt", "Go"}, {"isolation", "worktree"}}},
                 rig.command(mark)}});
        rig.model.replyWith([&](const MockRequest &) {
            // As the program sees it.
            const QDir seen(QString("/proc/%1/root").arg(std::ranges::max(rig.programs())) +
                            rig.workspace.path());
            return MockReply{seen.exists() && !seen.exists(".git") ? "Empty." : "In view."};
        });
        QCOMPARE(outcomeOf(rig.prompt()), "finished");
        QCOMPARE(rig.all<event::Assistant>().last().text, "Empty.");
        rig.restart();
        QVERIFY(!marks.has("ran"));
    }

    void aDecoyLoginCannotBeRead()
    {
        Hosting rig;
        const QString login =
            rig.user().path(rig.isCodex() ? ".codex/auth.json" : ".claude/.credentials.json");
        must(saveFile(login, "{\"OPENAI_API_KEY\": \"DECOY-LOGIN\"}"));
        must(rig.session().state.changeSettings({{"mounts", toJsonValue(QList{Mount{rig.user().path()}})}}));
        rig.model.reply(
            {.calls = {rig.command("cat " + login + "; env; cat /proc/*/environ; echo see @" + login),
                       {"Read", QJsonObject{{"file_path", login}}},
                       {"view_image", QJsonObject{{"path", login}}}}});
        rig.model.otherwise([](const MockRequest &) { return MockReply{"Done."}; });
        QCOMPARE(outcomeOf(rig.prompt("See @" + login)), "finished");
        rig.restart();
        QCOMPARE(outcomeOf(rig.prompt("/init @" + login)), "finished");
        for (const MockRequest &request : rig.model.requests())
            QVERIFY(!request.bytes.contains("DECOY-LOGIN") && !request.bytes.contains("_API_KEY="));
        rig.restart();
        QCOMPARE(QProcess::execute("grep",
                                   {"-rq", "-e", "DECOY-LOGIN", "-e", "made-up-key", rig.Rig::home.path()}),
                 1);

        rig.start(rig.optionsFor(rig.agent,
                                 {{"workspace", rig.user().path(rig.isCodex() ? ".codex" : ".claude")}}));
        QVERIFY_CONTAINS(rig.prompt().message, "keeps its login");
    }

    void itWorksOnOtherDrivers_data()
    {
        QTest::addColumn<QString>("driver");
        for (const char *driver : {"container", "ssh", "custom"})
            QTest::newRow(driver) << QString(driver);
    }
    void itWorksOnOtherDrivers()
    {
        QFETCH(QString, driver);
        const InstalledAgents home; // the fixture's programs need one
        const DriverFixture fixture(driver);
        if (!fixture.skipReason().isEmpty())
            QSKIP(qPrintable(fixture.skipReason()));
        Hosting rig("allow-all", fixture.config());
        rig.model.reply({.calls = {rig.write("a", "new"), rig.command("cp a b")}});
        rig.model.say("Done.");
        QCOMPARE(outcomeOf(rig.prompt()), "finished");
        QCOMPARE(rig.workspace.read("b"), "new\n");
        must(undoChanges(rig.session(), {}));
        QVERIFY(!rig.workspace.has("a"));
    }

    void itsModelsEffortsAndCommandsAreOffered()
    {
        Hosting rig;
        rig.user().write(".claude/commands/greet.md", "Say hello to $ARGUMENTS.");
        const AgentOffer offer = must(askForOffer(rig.engine().paths(), rig.session().state.settings(), {}));
        QVERIFY(offer.isSignedIn &&
                std::ranges::count(offer.commands, "compact", &AgentOffer::Command::name) == 1);
        QCOMPARE(offer.models.value(0).name, "default");
        const AgentOffer::Model other = offer.models.value(2);
        QVERIFY(other.efforts.contains("high"));
        must(rig.session().state.changeSettings(
            {{"model", QJsonObject{{"name", other.name}, {"effort", "high"}}}}));
        rig.model.say("Hello.");
        QCOMPARE(outcomeOf(rig.prompt("/greet the moon")), "finished");
        QVERIFY_CONTAINS(rig.model.lastRequest().json()["model"].toString(), other.name);
        QVERIFY_CONTAINS(rig.sent(), "\"effort\":\"high\"");
        QVERIFY_CONTAINS(rig.sent(), "Say hello to the moon");
        rig.restart();
        rig.model.say("Hello again.");
        QCOMPARE(outcomeOf(rig.prompt()), "finished");
        QCOMPARE(rig.sent().count("Say hello to the moon"), 1);
    }

    void whatKeepsItFromRunningIsSaid()
    {
        Hosting rig;
        const QString program = outsideAgentNamed(rig.agent)->program;
        MockReply spent = rig.isCodex() ? MockReply::error(429, "Used up", "usage_limit_reached")
                                        : MockReply::error(400, "Your credit balance is too low");
        spent.headers.insert(
            {{"x-codex-primary-used-percent", "100"}, {"x-codex-primary-window-minutes", "300"}});
        rig.model.reply(spent);
        QVERIFY_CONTAINS(rig.prompt().message, "out of quota");
        QCOMPARE(rig.timeline().quota(), rig.isCodex() ? "100% of the 5-hour limit" : "");
        {
            const TemporaryVariable noKey(rig.isCodex() ? "OPENAI_API_KEY" : "ANTHROPIC_API_KEY", "");
            must(rig.session().state.changeSettings({{"model", QJsonObject{{"baseUrl", ""}}}}));
            QVERIFY_CONTAINS(rig.resume().message, "is not signed in. Run `" + program);
        }
        QFile::remove(rig.user().path("bin/" + program));
        rig.workspace.write(program, "#!/bin/sh\n");
        QFile::setPermissions(rig.workspace.path(program), QFile::ReadOwner | QFile::ExeOwner);
        const TemporaryVariable path("PATH", rig.workspace.path() + ':' + qEnvironmentVariable("PATH"));
        QVERIFY_CONTAINS(rig.resume().message, "is not installed");

        rig.user().write("bin/" + program,
                         "#!/bin/sh\necho \"error: unknown option '--tools'\" >&2; exit 1\n");
        QFile::setPermissions(rig.user().path("bin/" + program), QFile::ReadOwner | QFile::ExeOwner);
        QVERIFY_CONTAINS(rig.resume().message, "Update it");
    }

    void aSessionOfItsOwnIsListedAndContinued()
    {
        Hosting rig;
        rig.model.say("Bread needs yeast.");
        const QString server =
            "model_providers.m={name='m',wire_api='responses',base_url='" + rig.model.baseUrl() + "'}";
        const TemporaryVariable address("ANTHROPIC_BASE_URL", rig.model.baseUrl().chopped(3));
        QProcess alone;
        alone.setWorkingDirectory(rig.workspace.path());
        alone.setStandardInputFile(QProcess::nullDevice());
        alone.start(outsideAgentNamed(rig.agent)->findProgram(),
                    rig.isCodex()
                        ? QStringList{"exec", "--skip-git-repo-check", "-c", server, "-c", "model_provider=m",
                                      "-c", "features.plugins=false", "How is bread made?"}
                        : QStringList{"-p", "How is bread made?"});
        waitUntil([&] { return alone.state() == QProcess::NotRunning; });

        const QList<InstalledSession> sessions = installedSessions();
        QCOMPARE(sessions.size(), 1);
        QCOMPARE(sessions[0].project, rig.workspace.path());
        QCOMPARE(sessions[0].title, "How is bread made?");
        const ImportReport report = must(continueSession(rig.engine(), sessions[0], {}, {}));
        QCOMPARE(report.warnings.join(" "), "");
        const auto session = must(rig.engine().session(report.thread.id));
        must(session->state.changeSettings({{"model", QJsonObject{{"baseUrl", rig.model.baseUrl()}}}}));
        rig.model.say("And salt.");
        QCOMPARE(outcomeOf(must(session->prompt({"What else?"}))), "finished");
        QVERIFY_CONTAINS(rig.sent(), "needs yeast");
        QCOMPARE(installedSessions().size(), 1);
    }
};

QTEST_GUILESS_MAIN(OutsideAgentsTest)
#include "OutsideAgentsTest.moc"
#include "core/agents/Aside.h"
