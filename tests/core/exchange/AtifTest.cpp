#include "core/exchange/Export.h"
#include "core/exchange/Import.h"
#include "tests/support/core/InstalledAgents.h"
#include "tests/support/core/Rig.h"
#include "tests/support/sandbox/FolderDump.h"

using namespace paddock;
using namespace paddock::test;

namespace {

// With a denial, an image, a script and a helper.
QByteArray exportOfRun(Rig &rig)
{
    rig.start({{"mode", "auto"}, {"deny", QJsonArray{"Bash(rm *)"}}});
    rig.workspace.write(".env", "API_TOKEN=zq8Xr41kPw93Lm\n");
    rig.model.reply(
        {.text = "First",
         .reasoning = "Hm",
         .calls = {{"Bash", R"({"command": "cat .env; exit 3"})"}, {"Bash", R"({"command": "rm x"})"}}});
    rig.model.call("JavaScript", QJsonObject{{"code", "await Write({path: 'a', content: 'x'})"}});
    rig.model.call("Agent", R"({"prompt": "Look"})");
    rig.model.call("Read", R"({"path": "a"})");
    rig.model.say("It holds x.");
    rig.model.say("Done.");
    must(rig.session().prompt({"Go", {{"image/png", "pixels"}}}));
    return rig.exported(ExportFormat::Atif);
}

Timeline timelineOf(const QList<Event> &events)
{
    Timeline timeline;
    for (const Event &event : events)
        timeline.add(event);
    return timeline;
}

QStringList callsIn(const Timeline &timeline)
{
    QStringList calls;
    for (const Call &call : timeline.calls()) {
        const Call *parent = timeline.call(call.parentKey);
        calls.append((parent ? parent->request.name + '/' : "") + call.request.name + ' ' +
                     nameOf(call.status()));
    }
    return calls;
}

} // namespace

class AtifTest : public QObject {
    Q_OBJECT

private slots:
    void aRunImportsBack()
    {
        Rig rig;
        const QByteArray exported = exportOfRun(rig);
        QVERIFY(!exported.contains("zq8Xr41"));
        QCOMPARE(json(exported).value("subagent_trajectories")[0]["steps"][2]["message"], "It holds x.");
        const ImportedConversation imported = must(readConversation(exported));
        QCOMPARE(imported.warnings, QStringList());
        const Timeline timeline = timelineOf(imported.events);
        QCOMPARE(callsIn(timeline), QStringList({"Bash done", "Bash denied", "JavaScript done",
                                                 "JavaScript/Write done", "Agent done", "Agent/Read done"}));
        QCOMPARE(timeline.calls()[0].result->details["exitCode"], 3);
        QCOMPARE(timeline.calls()[4].result->output, "It holds x.");
        QCOMPARE(toJson(timeline.totals()), toJson(rig.timeline().totals()));
        QCOMPARE(imported.events[0].as<event::Prompt>().images.first().bytes, "pixels");
        QCOMPARE(imported.events[1].as<event::Assistant>().reasoning, "Hm");
    }

    void harborAcceptsAnExportAndThatOfItsImport()
    {
        if (newerPeer("python").isEmpty())
            QSKIP("Harbor's validator is not installed for the tests; run ./dev peers");
        Rig rig;
        const auto verdictOn = [&](const QByteArray &document) {
            rig.home.write("run.json", document);
            return runShell(
                rig.home.path(),
                newerPeer("python") +
                    " -m harbor.utils.trajectory_validator run.json 2>&1 && echo accepted || echo refused");
        };
        const QByteArray exported = exportOfRun(rig);
        QVERIFY_CONTAINS(verdictOn(QByteArray(exported).replace("\"function_name\"", "\"name\"")), "refused");
        QVERIFY_CONTAINS(verdictOn(exported), "accepted");
        const Thread imported = must(importFile(rig.engine(), rig.home.path("run.json"))).thread;
        const QByteArray again = rig.exported(ExportFormat::Atif, imported.id);
        QCOMPARE(json(again)["subagent_trajectories"].toArray().size(), 1);
        QVERIFY_CONTAINS(verdictOn(again), "accepted");
    }

    void whatWritersLeaveUnsaidIsInferred()
    {
        const Timeline timeline = timelineOf(must(readConversation(R"({"agent": {"name": "a", "version": "1"},
          "final_metrics": {"total_prompt_tokens": 1000, "total_cost_usd": 1.5},
          "steps": [
            {"source": "agent", "message": "", "metrics": {"prompt_tokens": "7"}, "extra": {"is_sidechain": true},
             "tool_calls": [{"tool_call_id": "1", "function_name": "aside", "arguments": {}}]},
            {"source": "agent", "message": "",
             "tool_calls": [{"tool_call_id": "", "function_name": "a", "arguments": {}}, {"tool_call_id": "", "function_name": "b", "arguments": {}}],
             "observation": {"results": [{"content": "one", "extra": {"tool_result_is_error": true}}, {"content": "two"}]}}]})"))
                                                 .events);
        QCOMPARE(callsIn(timeline), QStringList({"a failed", "b done"}));
        QCOMPARE(timeline.calls()[1].result->output, "two");
        QCOMPARE(timeline.totals().usage.input, 1000);
        QCOMPARE(timeline.totals().cost, 1.5);
    }

    void otherWritersFormsAreRead()
    {
        const QByteArray document =
            R"({"schema_version": "ATIF-v1.2", "agent": {"name": "a", "version": "1", "model_name": "m"},
          "steps": [
            {"source": "system", "message": "Rules"},
            {"source": "user", "message": [{"type": "text", "text": "Go"}, {"type": "image", "source": {"path": "/etc/passwd"}}]},
            {"source": "agent", "message": "", "metrics": {"prompt_tokens": 7, "cost_usd": 0.5},
             "tool_calls": [{"tool_call_id": "1", "function_name": "a", "arguments": {}}, {"tool_call_id": "2", "function_name": "b", "arguments": {}}],
             "observation": {"results": [{"content": "the screen", "subagent_trajectory_ref": [{"trajectory_path": "other.json"}]}]}},
            {"source": "agent", "message": "Bye", "tool_calls": [{"tool_call_id": "1", "function_name": "c", "arguments": {}}]}]})";
        const ImportedConversation imported =
            must(readConversation("\xef\xbb\xbf" + QByteArray(document).replace("\n", "\r\n")));
        const Timeline timeline = timelineOf(imported.events);
        QCOMPARE(callsIn(timeline), QStringList({"a done", "b done", "c cancelled"}));
        QCOMPARE(timeline.calls()[1].result->output, "the screen");
        QCOMPARE(timeline.totals().cost, 0.5);
        QCOMPARE(imported.warnings.filter("files of their own").size(), 2);
        QVERIFY_CONTAINS(errorOf(readConversation(QByteArray(document).replace("v1.2", "v2.0"))),
                         "reads version 1");
    }
};

QTEST_GUILESS_MAIN(AtifTest)
#include "AtifTest.moc"
