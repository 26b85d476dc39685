#include "tests/core/undo/UndoRig.h"

#include "base/System.h"

using namespace paddock;
using namespace paddock::test;

namespace {

// An agent with no model, whose tools have other names and inputs than Paddock's and run by themselves. Each
// line of a prompt is one reply with one call: "sh COMMAND" asks for leave, and "touch FILE" only reports.
class LineAgent : public Agent, Agent::Parts {
public:
    explicit LineAgent(const Parts &parts) : Parts(parts) {}

    void observe(const Event &event) override
    {
        if (event.is<event::Prompt>())
            m_lines = event.as<event::Prompt>().text.split('\n');
        else if (event.is<event::Assistant>())
            m_lines.removeFirst();
    }

    Task<Result<event::End>> run(Cancel cancel) override
    {
        Result<> done = co_await ledger.snapshot();
        // All replies come first, so the earlier calls are still open when the later ones are recorded.
        while (done && !m_lines.isEmpty()) {
            const QString line = m_lines.first();
            const ToolCall call{.key = randomId(),
                                .id = line,
                                .name = line.section(' ', 0, 0),
                                .input = {{"line", line.section(' ', 1)}},
                                .does = m_shell.does};
            done = thread.record(event::Assistant{.toolCalls = {call}, .finish = Finish::ToolCalls});
        }
        for (const Call &call : QList(thread.timeline().calls())) {
            if (!done || call.result)
                continue;
            if (call.request.name == "touch")
                done = co_await report(call.request);
            else if ((co_await ask(call.request.key, cancel)).paused)
                co_return event::End{EndReason::Paused};
        }
        co_return done.map([] { return event::End{EndReason::Finished}; });
    }

private:
    Task<ToolOutput> ask(QString key, Cancel cancel)
    {
        const auto permit = co_await ledger.admit(key, {m_shell}, cancel);
        const auto begun =
            permit ? co_await ledger.begin(key, *permit, cancel) : tl::make_unexpected(permit.error());
        const ToolOutput output =
            begun
                ? ToolOutput{.text = runShell(thread.settings().workspace, permit->input["line"].toString())}
                : begun.error();
        co_return output.paused ? output : co_await ledger.finish(key, output);
    }

    Task<Result<>> report(ToolCall call)
    {
        runShell(thread.settings().workspace, call.id);
        co_await ledger.finish(call.key, {});
        co_return co_await ledger.snapshot(call.key);
    }

    const Tool m_shell{.name = "sh", .does = CallShape{CallKind::Command, "line"}, .runsElsewhere = true};
    QStringList m_lines;
};

struct LineRig : UndoRig {
    explicit LineRig(QJsonObject options = {})
    {
        configure({{"agents", QJsonObject{{"lines", QJsonObject()}}}});
        addAgent();
        options["agent"] = "lines";
        start(options);
    }
    ~LineRig() { QCOMPARE(model.requests().size(), 0); }

    void addAgent()
    {
        engine().addAgent("lines",
                          [](const Agent::Parts &parts) { return std::make_unique<LineAgent>(parts); });
    }
};

} // namespace

class SecondAgentTest : public QObject {
    Q_OBJECT

private slots:
    void itsCallsAreApprovedSnapshottedAndUndone()
    {
        LineRig rig;
        QCOMPARE(rig.prompt("sh echo one >> log\nsh rm log\ntouch seen").reason, EndReason::Paused);
        QCOMPARE(rig.pending().first().shape().kind, CallKind::Command);
        QVERIFY(!rig.workspace.has("log"));

        rig.restart();
        rig.addAgent();
        QCOMPARE(rig.approve().reason, EndReason::Paused);
        QCOMPARE(rig.deny("Keep it").reason, EndReason::Finished);
        QCOMPARE(rig.workspace.read("log"), "one\n");
        QCOMPARE(rig.all<event::ToolResult>()[1].outcome, Outcome::Denied);
        QCOMPARE(rig.causes(), "first call call");

        rig.workspace.write("mine", "x");
        QCOMPARE(pathsOf(rig.undo({UndoRequest::Scope::Call, "touch seen"}).changes), "seen");
        QCOMPARE(pathsOf(rig.undo().changes), "log");
        QCOMPARE(rig.onHost("ls"), "mine\n");
    }

    void rulesGoByWhatACallDoes()
    {
        LineRig rig({{"allow", QJsonArray{"Bash(echo *)"}}, {"deny", QJsonArray{"Bash(rm *)", "sh(mv *)"}}});
        QCOMPARE(rig.prompt("sh echo hi\nsh true && rm x\nsh mv a b").reason, EndReason::Finished);
        const auto results = rig.all<event::ToolResult>();
        QCOMPARE(results[0].output, "hi\n");
        QCOMPARE(results[1].details["deniedBy"], "rule Bash(rm *)");
        QCOMPARE(results[2].details["deniedBy"], "rule sh(mv *)");
    }

    void aStopGivesEveryOpenCallAResult()
    {
        LineRig rig;
        rig.prompt("sh true\nsh false");
        must(rig.session().cancel());
        QCOMPARE(rig.all<event::ToolResult>().size(), 2);
        QVERIFY(rig.pending().isEmpty());
        QVERIFY_CONTAINS(errorOf(await(rig.session().compact())), "its own history");
    }

    void onlyUnpinnedIdleThreadsAreClosed()
    {
        LineRig rig;
        const auto pin = rig.engine().pin(rig.threadId());
        const QString other = must(rig.engine().createThread({{"workspace", rig.workspace.path()}})).id;
        rig.engine().pin(other).reset();
        waitUntil([&] { return !rig.engine().journal().thread(other); });
        QCOMPARE(rig.engine().openSessions().size(), 1);
        QVERIFY(rig.engine().journal().thread(rig.threadId()));
    }
};

QTEST_GUILESS_MAIN(SecondAgentTest)
#include "SecondAgentTest.moc"
