#include "tests/support/core/Calls.h"

using namespace paddock;
using namespace paddock::test;

namespace {

bool isHelpers(const MockRequest &request)
{
    return request.systemPrompt().contains("read-only helper");
}

MockReply asks(const QStringList &prompts)
{
    MockReply reply;
    for (const QString &prompt : prompts)
        reply.calls.append({"Agent", QJsonObject{{"prompt", prompt}}});
    return reply;
}

// A helper reads the file that its prompt names, and reports it.
MockReply readsAndReports(const MockRequest &request)
{
    if (!isHelpers(request))
        return {.text = "Done."};
    if (request.toolResults().isEmpty())
        return {.calls = {{"Read", QJsonObject{{"path", request.userTexts().first()}}}}};
    return {.text = "Found " + request.lastToolResult()};
}

} // namespace

class HelperTest : public QObject {
    Q_OBJECT

private slots:
    void itsLastAnswerIsTheResult()
    {
        Rig rig;
        rig.workspace.write("a", "alpha");
        rig.workspace.write("b", "beta");
        rig.start({{"deny", QJsonArray{"Read(b)"}}});
        rig.model.reply(asks({"a", "b"}));
        rig.model.otherwise(readsAndReports);
        QCOMPARE(rig.prompt("PRIVATE").reason, EndReason::Finished);
        QCOMPARE(rig.model.lastRequest().toolResults().first(), "Found alpha");
        QVERIFY_CONTAINS(rig.model.lastRequest().toolResults().last(), "deny rule");
        QCOMPARE(rig.timeline().totals().steps, 6);
        for (const MockRequest &request : rig.model.requests())
            QCOMPARE(request.bytes.contains("PRIVATE"), !isHelpers(request));

        const Thread helper =
            must(rig.engine().journal().thread(rig.timeline().calls().first().helperThread()));
        QCOMPARE(helper.parent, rig.threadId());
        QCOMPARE(rig.engine().openSessions().size(), 1);
        must(rig.engine().deleteConversation(helper.conversation));
        QCOMPARE(must(rig.engine().journal().threads()).size(), 0);
    }

    void itOnlyReads()
    {
        Rig rig;
        rig.start({{"mode", "allow-all"}, {"tools", QJsonArray{"Agent", "Read", "Write", "List"}}});
        rig.model.reply(asks({"Write"}));
        rig.model.call("Write", R"({"path": "a", "content": ""})");
        rig.model.otherwise(readsAndReports);
        rig.prompt();
        QVERIFY(!rig.workspace.has("a"));
        QCOMPARE(rig.model.requests().at(1).toolNames(), QStringList({"Read", "List"}));
    }

    void severalRunAtOnceAndOneStopEndsAll()
    {
        Rig rig;
        rig.model.reply(asks({"a", "b", "c"}));
        rig.model.otherwise([](const MockRequest &) { return MockReply{.text = "Looking", .held = true}; });
        auto run = rig.session().prompt({"Go"});
        waitUntil([&] { return rig.model.heldStreams() == 3; });
        must(rig.session().cancel());
        QCOMPARE(must(std::move(run)).reason, EndReason::Cancelled);
        waitUntil([&] { return rig.model.heldStreams() == 0; });
        for (const event::ToolResult &result : rig.all<event::ToolResult>())
            QCOMPARE(result.outcome, Outcome::Cancelled);
    }

    void theyShareTheParentsLimits()
    {
        Rig rig;
        rig.start({{"maxSteps", 9}});
        rig.model.reply(asks({"a", "b"}));
        rig.model.otherwise([](const MockRequest &) { return MockReply{.calls = {{"List", "{}"}}}; });
        QCOMPARE(rig.prompt().reason, EndReason::Limit);
        // Both may have begun the last step.
        QVERIFY(rig.model.requestCount() == 9 || rig.model.requestCount() == 10);
        QCOMPARE(rig.timeline().totals().steps, rig.model.requestCount());
    }

    void closingPaddockEndsThem()
    {
        Rig rig;
        rig.model.reply(asks({"a"}));
        rig.model.reply({.text = "Looking", .held = true});
        auto run = rig.session().prompt({"Go"});
        waitUntil([&] { return rig.model.heldStreams() == 1; });
        rig.restart();
        QCOMPARE(must(std::move(run)).reason, EndReason::Cancelled);
        for (const Thread &thread : must(rig.engine().journal().threads()))
            QCOMPARE(thread.status, ThreadStatus::Stopped);
    }

    void aConfiguredToolKeepsTheName()
    {
        Rig rig;
        rig.configure(
            json(R"({"customTools": {"Agent": {"description": "Mine.", "command": "echo mine"}}})"));
        rig.start({{"mode", "auto"}});
        QVERIFY_CONTAINS(callOnce(rig, "Agent"), "mine");
    }
};

QTEST_GUILESS_MAIN(HelperTest)
#include "HelperTest.moc"
