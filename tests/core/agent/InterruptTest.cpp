#include "tests/support/core/Rig.h"

#include <QSignalSpy>

using namespace paddock;
using namespace paddock::test;

class InterruptTest : public QObject {
    Q_OBJECT

    std::unique_ptr<Rig> m_rig;

    // Pauses on the approval of a command that appends to "f", and gives the interrupt's id.
    QString pauseOnAppend()
    {
        m_rig->model.call("Bash", R"({"command": "echo x >> f"})");
        m_rig->prompt();
        return m_rig->pending().value(0).id;
    }

    QString lastResult() const { return m_rig->model.lastRequest().lastToolResult(); }

private slots:
    void init()
    {
        m_rig = std::make_unique<Rig>();
        m_rig->model.otherwise([](const MockRequest &) { return MockReply{"Done."}; });
    }

    void cleanup()
    {
        QCOMPARE(m_rig->model.rejections(), QStringList());
        m_rig.reset();
    }

    void modesDecideWhatRuns_data()
    {
        QTest::addColumn<QString>("mode");
        QTest::addColumn<QString>("driver");
        QTest::addColumn<QString>("status");
        QTest::newRow("read-only") << "read-only" << "bwrap" << "refused";
        QTest::newRow("ask") << "ask" << "bwrap" << "waiting";
        QTest::newRow("auto") << "auto" << "bwrap" << "done";
        QTest::newRow("auto without isolation") << "auto" << "local" << "waiting";
        QTest::newRow("allow-all") << "allow-all" << "local" << "done";
    }

    void modesDecideWhatRuns()
    {
        QFETCH(QString, mode);
        QFETCH(QString, driver);
        QFETCH(QString, status);
        m_rig->start({{"mode", mode}, {"driver", driver}});
        m_rig->model.call("List", "{}");
        pauseOnAppend();
        const QList<Call> calls = m_rig->timeline().calls();
        QCOMPARE(calls.first().status(), CallStatus::Done);
        QCOMPARE(calls.last().result && !calls.last().result->ok ? "refused" : nameOf(calls.last().status()),
                 status);
        QCOMPARE(m_rig->workspace.has("f"), status == "done");
    }

    void itOutlivesTheProcessAndRunsOnce()
    {
        const event::Answer yes{pauseOnAppend(), Decision::Approve};
        m_rig->restart();
        QCOMPARE(m_rig->resume().reason, EndReason::Paused);
        QCOMPARE(m_rig->pending().value(0).id, yes.interrupt);

        auto first = m_rig->session().resume({yes, yes});
        auto second = m_rig->session().resume({yes});
        QCOMPARE(must(std::move(first)).reason, EndReason::Finished);
        QVERIFY_CONTAINS(errorOf(await(std::move(second))), "not waiting");
        m_rig->restart();
        QVERIFY(!await(m_rig->session().resume({yes})));
        QCOMPARE(m_rig->workspace.read("f"), "x\n");
        QCOMPARE(m_rig->timeline().calls().first().started->allowedBy, "you");
    }

    void aDenialsReasonReachesTheModel()
    {
        pauseOnAppend();
        QCOMPARE(m_rig->deny("Use the Write tool").reason, EndReason::Finished);
        QVERIFY_CONTAINS(lastResult(), "Use the Write tool");
        QVERIFY(!m_rig->workspace.has("f"));
    }

    void anEditRunsAndReachesTheModel()
    {
        const QString id = pauseOnAppend();
        QVERIFY_CONTAINS(
            errorOf(await(m_rig->session().resume({{id, Decision::Approve, json(R"({"comand": "ls"})")}}))),
            "still pending");
        const event::Answer edit{id, Decision::Approve, json(R"({"command": "echo edited >> f"})"), {}, true};
        QVERIFY_CONTAINS(errorOf(await(m_rig->session().resume({{id, Decision::Approve}, edit}))),
                         "two different answers");
        const QSignalSpy warnings(&m_rig->engine().notifier(), &Notifier::warned);
        m_rig->resume({edit});
        QVERIFY_CONTAINS(warnings.value(0).value(1).toString(), "only once");
        QCOMPARE(m_rig->session().state.settings().allow, QStringList());
        QCOMPARE(m_rig->workspace.read("f"), "edited\n");
        QVERIFY_CONTAINS(lastResult(), "echo edited >> f");
    }

    void denyRulesHoldAgainstAnEdit()
    {
        m_rig->start({{"deny", QJsonArray{"Bash(touch *)"}}});
        m_rig->resume({{pauseOnAppend(), Decision::Approve, json(R"({"command": "touch g"})")}});
        QVERIFY(!m_rig->workspace.has("g"));
        QCOMPARE(m_rig->timeline().calls().first().status(), CallStatus::Denied);
    }

    void itHoldsForOneSandboxOnly()
    {
        const QString id = pauseOnAppend();
        must(m_rig->session().state.changeSettings({{"driver", "local"}}));
        QCOMPARE(m_rig->approve().reason, EndReason::Paused);
        QVERIFY(m_rig->pending().value(0).id != id);
        QVERIFY(!m_rig->workspace.has("f"));
    }

    void afterCancelAnAnswerRunsNothing()
    {
        const QString id = pauseOnAppend();
        must(m_rig->session().cancel());
        QVERIFY(m_rig->pending().isEmpty());
        QVERIFY(!await(m_rig->session().resume({{id, Decision::Approve}})));
        QCOMPARE(m_rig->model.requestCount(), 1);
        QCOMPARE(m_rig->prompt("Next").reason, EndReason::Finished);
        QVERIFY(!m_rig->workspace.has("f"));
    }

    void aNewPromptWithdrawsIt()
    {
        pauseOnAppend();
        QCOMPARE(m_rig->prompt("Never mind").reason, EndReason::Finished);
        QVERIFY_CONTAINS(lastResult(), "did not run");
        QVERIFY(!m_rig->workspace.has("f"));
    }

    void aStepsApprovalsSurfaceTogetherAndRunInOrder()
    {
        m_rig->model.reply({.calls = {{"Write", R"({"path": "f", "content": "one\n"})"},
                                      {"Edit", R"({"path": "f", "oldString": "one", "newString": "two"})"},
                                      {"Read", R"({"path": "f"})"}}});
        m_rig->prompt();
        const auto pending = m_rig->pending();
        QCOMPARE(pending.size(), 2);
        QVERIFY_CONTAINS(pending[0].preview["diff"].toString(), "+one");

        QCOMPARE(m_rig->resume({{pending[1].id, Decision::Approve}}).reason, EndReason::Paused);
        QVERIFY(m_rig->all<event::ToolResult>().isEmpty());
        QCOMPARE(m_rig->approve().reason, EndReason::Finished);
        QVERIFY_CONTAINS(lastResult(), "two");
    }

    void alwaysAlsoSettlesItsLike()
    {
        m_rig->model.reply(
            {.calls = {{"Bash", R"({"command": "touch a"})"}, {"Bash", R"({"command": "touch a"})"}}});
        m_rig->prompt();
        QCOMPARE(m_rig
                     ->resume({{.interrupt = m_rig->pending().value(0).id,
                                .decision = Decision::Approve,
                                .always = true}})
                     .reason,
                 EndReason::Finished);
        QVERIFY_CONTAINS(m_rig->timeline().calls().last().started->allowedBy, "Bash(touch");
    }

    void anIdleHolderOfTheLeaseTakesAnswersFromOthers()
    {
        const QString id = pauseOnAppend();
        const ThreadState::Hold held = must(m_rig->session().state.hold());
        const auto other = must(Engine::open(m_rig->engine().paths()));
        const auto session = must(other->session(m_rig->threadId()));
        QVERIFY_CONTAINS(errorOf(await(session->resume({{"mistyped", Decision::Approve}}))),
                         "Pending: " + id);
        QCOMPARE(must(session->resume({{id, Decision::Approve}})).reason, EndReason::Finished);
        QCOMPARE(m_rig->workspace.read("f"), "x\n");
        must(session->cancel());
        await(other->shutDown());
    }

    void anIdleHolderOfTheLeaseIsNotRunning()
    {
        pauseOnAppend();
        Journal &journal = m_rig->engine().journal();
        must(journal.markRunning(m_rig->threadId())); // as a crash leaves it
        const ThreadState::Hold held = must(m_rig->session().state.hold());
        QCOMPARE(must(journal.thread(m_rig->threadId())).status, ThreadStatus::Paused);
        QCOMPARE(m_rig->resume().reason, EndReason::Paused);
        QCOMPARE(must(journal.thread(m_rig->threadId())).status, ThreadStatus::Paused);
    }

    void aMistypedContextValueCanBeCorrected()
    {
        m_rig->configure(json(R"({"context": {"count": {"type": "integer", "description": "How many."}},
            "customTools": {"Show": {"description": "d", "context": ["count"], "command": "env"}}})"));
        m_rig->start({{"mode", "auto"}});
        m_rig->model.call("Show", "{}");
        m_rig->prompt();
        const event::Interrupt asked = m_rig->pending().value(0);
        QVERIFY_CONTAINS(asked.input["question"].toString(), "How many.");
        QVERIFY_CONTAINS(errorOf(await(m_rig->session().resume({{asked.id, Decision::Reply, {}, "many"}}))),
                         "still pending");
        QCOMPARE(m_rig->resume({{asked.id, Decision::Reply, {}, "4711"}}).reason, EndReason::Finished);
        QVERIFY_CONTAINS(lastResult(), "=4711");
    }

    void questionsPauseInEveryMode()
    {
        m_rig->start({{"mode", "allow-all"}});
        m_rig->model.call("Ask", R"({"question": "Which?", "choices": ["red", "blue"]})");
        QCOMPARE(m_rig->prompt().reason, EndReason::Paused);
        const QString id = m_rig->pending().value(0).id;
        QVERIFY_CONTAINS(errorOf(await(m_rig->session().resume({{id, Decision::Approve}}))), "is a question");
        m_rig->resume({{id, Decision::Reply, {}, "blue"}});
        QCOMPARE(lastResult(), "blue");
    }
};

QTEST_GUILESS_MAIN(InterruptTest)
#include "InterruptTest.moc"
