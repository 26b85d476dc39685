#include "base/System.h"
#include "core/exchange/Export.h"
#include "core/exchange/Import.h"
#include "core/text/Markdown.h"
#include "tests/support/core/Rig.h"

#include <QStringEncoder>

using namespace paddock;
using namespace paddock::test;

namespace {

// Samples are written with backticks for their quotes.
QByteArray sample(const QByteArrayList &lines)
{
    return lines.join('\n').replace('`', '"') + '\n';
}

QByteArray claudeLine(const QByteArray &type, int id, int parent, const QByteArray &message,
                      const QByteArray &more = {})
{
    return "{`type`:`" + type + "`,`uuid`:`" + QByteArray::number(id) + "`,`parentUuid`:`" +
           QByteArray::number(parent) + "`," + more + "`message`:{" + message + "}}";
}

const QByteArray claudeSample = sample({
    "{`type`:`summary`,`summary`:`Fix the café`}",
    claudeLine("user", 1, 0, "`content`:`Caveat`", "`isMeta`:true,"),
    claudeLine("user", 2, 1, "`content`:`First try`"),
    claudeLine("assistant", 3, 2, "`id`:`m0`,`content`:[{`type`:`text`,`text`:`Rewound`}]"),
    claudeLine("user", 4, 1, "`content`:`Go`", "`timestamp`:`2025-01-02T03:04:05.006Z`,"),
    claudeLine("assistant", 5, 4,
               "`id`:`m1`,`usage`:{`input_tokens`:3,`cache_read_input_tokens`:7,`output_tokens`:1},`content`:"
               "[{`type`:`tool_use`,`id`:`a`,`name`:`Read`,`input`:{}}]"),
    claudeLine("user", 6, 5,
               "`content`:[{`type`:`tool_result`,`tool_use_id`:`a`,`content`:`one`,`is_error`:true}]"),
    claudeLine("assistant", 7, 5,
               "`id`:`m1`,`usage`:{`input_tokens`:3,`cache_read_input_tokens`:7,`output_tokens`:5},`content`:"
               "[{`type`:`tool_use`,`id`:`b`,`name`:`Bash`,`input`:{`command`:`touch ran`}}]"),
    "{`type`:`novelty`}",
    "{`type`:`user`,`mess",
});

QString outlineOf(const QList<Event> &events)
{
    QStringList parts;
    for (const Event &event : events) {
        if (event.is<event::Prompt>()) {
            parts.append("prompt:" + event.as<event::Prompt>().text);
        } else if (event.is<event::Assistant>()) {
            const auto response = event.as<event::Assistant>();
            parts.append("says:" + response.reasoning + response.text);
            for (const ToolCall &call : response.toolCalls)
                parts.append("calls:" + call.name + jsonText(call.input).replace('"', '`'));
        } else if (event.is<event::ToolResult>()) {
            const auto result = event.as<event::ToolResult>();
            parts.append(result.name + ':' + (result.ok ? result.output : nameOf(result.outcome)));
        }
    }
    return parts.join(' ');
}

ImportReport importBytes(Rig &rig, const QByteArray &bytes)
{
    rig.home.write("any-name.txt", bytes);
    return must(importFile(rig.engine(), rig.home.path("any-name.txt")));
}

QByteArray exported(Rig &rig, const QString &thread, ExportFormat format = ExportFormat::Json)
{
    return rig.exported(format, thread);
}

void runSampleWithMarkup(Rig &rig)
{
    rig.workspace.write("a", "```\n</pre><script>alert(1)</script>");
    rig.model.reply({.text = "**Bold** <img src=x onerror=alert(2)> ![x](http://example.invalid/x.png) %3",
                     .reasoning = "<iframe>",
                     .calls = {{"Read", QJsonObject{{"path", "a"}}}}});
    rig.model.say("Done.");
    rig.prompt("</title><script> %2");
}

} // namespace

class ExchangeTest : public QObject {
    Q_OBJECT

private slots:
    void readsWhatClaudeCodeQueuedDuringATurn()
    {
        const QString attachment = "{`type`:`attachment`,`uuid`:`%1`,`parentUuid`:`%2`,`attachment`:{%3}}";
        const ImportedConversation read = must(readConversation(sample({
            claudeLine("user", 1, 0, "`content`:`Go`"),
            attachment.arg(2).arg(1).arg("`type`:`skill_listing`,`content`:`x`").toUtf8(),
            attachment.arg(3).arg(2).arg("`type`:`queued_command`,`prompt`:`And this`").toUtf8(),
            claudeLine("user", 4, 3, "`content`:`<task-notification>done</task-notification>`"),
            "{`type`:`agent-name`}",
        })));
        QCOMPARE(outlineOf(read.events), "prompt:Go prompt:And this");
        QVERIFY(std::ranges::any_of(read.events, &Event::is<event::Notice>));
        QCOMPARE(read.warnings, QStringList());
    }

    void readsCodexFromAnEditor()
    {
        const auto item = [](const QByteArray &payload) -> QByteArray {
            return "{`type`:`response_item`,`payload`:{" + payload + "}}";
        };
        const QByteArray call = item("`type`:`function_call`,`name`:`shell`,`call_id`:`a`,`arguments`:`{}`");
        const auto output = [&](const QByteArray &text) {
            return item("`type`:`function_call_output`,`call_id`:`a`,`output`:`" + text + '`');
        };
        Rig rig;
        const ImportReport report = importBytes(
            rig, sample({
                     item("`type`:`message`,`role`:`user`,`content`:[{`type`:`input_text`,`text`:`# Context "
                          "from my IDE setup:\\n\\n"
                          "## Open tabs:\\n- a.py\\n\\n## My request for Codex:\\nFix it`}]"),
                     call,
                     output("{\\`output\\`:\\`one\\\\ntwo\\`,\\`metadata\\`:{\\`exit_code\\`:0}}"),
                     call,
                     output("{\\`output\\`:\\`no\\`,\\`metadata\\`:{\\`exit_code\\`:3}}"),
                     call,
                     output("Chunk ID: 1\\nProcess exited with code 3\\nOutput:\\nno"),
                     "{`type`:`compacted`,`payload`:{`message`:``}}",
                 }));
        QCOMPARE(report.thread.title, "Fix it");
        const QList<Event> events = must(rig.engine().journal().events(report.thread.id));
        QCOMPARE(outlineOf(events),
                 "prompt:Fix it says: calls:shell{} shell:one\ntwo says: calls:shell{} shell:failed "
                 "says: calls:shell{} shell:failed");
        QCOMPARE(std::ranges::count_if(events, &Event::is<event::Compaction>), 1);
    }

    void readsClaudeCode()
    {
        const ImportedConversation read = must(readConversation(claudeSample));
        QCOMPARE(outlineOf(read.events),
                 "prompt:Go says: calls:Read{} calls:Bash{`command`:`touch ran`} Read:failed Bash:cancelled");
        QCOMPARE(read.title, "Fix the café");
        QCOMPARE(read.events[1].time, 1735787045006);
        QCOMPARE(toJsonValue(read.events[2].as<event::Assistant>().usage), toJsonValue(Usage{10, 5}));
        QCOMPARE(read.warnings,
                 QStringList({"Left out line 10, which is cut off or not JSON.",
                              "Left out messages that were rewound (2, from line 3).",
                              "Left out unknown records of type \"novelty\" (1, at line 9)."}));
    }

    void readsFilesAsPeopleSaveThem()
    {
        const ImportedConversation plain = must(readConversation(claudeSample));
        const QByteArray utf16 =
            QStringEncoder(QStringEncoder::Utf16LE, QStringEncoder::Flag::WriteBom)(QString(claudeSample));
        for (const QByteArray &saved :
             {QByteArray("\xEF\xBB\xBF" + QByteArray(claudeSample).replace("\n", "\r\n\r\n")), utf16}) {
            const ImportedConversation read = must(readConversation(saved));
            QCOMPARE(outlineOf(read.events), outlineOf(plain.events));
            QCOMPARE(read.title, plain.title);
        }
    }

    void readsCodex()
    {
        const auto item = [](const QByteArray &payload) -> QByteArray {
            return "{`type`:`response_item`,`payload`:{" + payload + "}}";
        };
        const ImportedConversation read = must(readConversation(sample(
            {item("`type`:`message`,`role`:`user`,`content`:[{`type`:`input_text`,`text`:`<environment_"
                  "context>`}]"),
             item("`type`:`message`,`role`:`user`,`content`:[{`type`:`input_text`,`text`:`Go`}]"),
             "{`type`:`event_msg`,`payload`:{`type`:`user_message`,`message`:`Go`}}",
             item("`type`:`reasoning`,`summary`:[{`type`:`summary_text`,`text`:`Hm`}],`content`:null"),
             item("`type`:`function_call`,`call_id`:`a`,`name`:`shell`,`arguments`:`{\\`n\\`:1}`"),
             item("`type`:`custom_tool_call`,`call_id`:`b`,`name`:`patch`,`input`:`diff`"),
             item("`type`:`custom_tool_call_output`,`call_id`:`b`,`output`:`patched`"),
             item("`type`:`function_call_output`,`call_id`:`a`,`output`:`ran`"),
             item("`type`:`message`,`role`:`assistant`,`content`:[{`type`:`output_text`,`text`:`Done`}]")})));
        QCOMPARE(outlineOf(read.events), "prompt:Go says:Hm calls:shell{`n`:1} calls:patch{`input`:`diff`} "
                                         "patch:patched shell:ran says:Done");
        QCOMPARE(read.warnings, QStringList());
    }

    void pairsRepeatedIdsInOrder()
    {
        const auto call = [](const QByteArray &name) -> QByteArray {
            return "{`id`:`x`,`function`:{`name`:`" + name + "`,`arguments`:`{}`}}";
        };
        const QByteArrayList messages{"{`role`:`user`,`content`:[{`type`:`text`,`text`:`Go`}]}",
                                      "{`role`:`assistant`,`tool_calls`:[" + call("lost") + "]}",
                                      "{`role`:`assistant`,`content`:null,`tool_calls`:[" + call("A") + ',' +
                                          call("B") + "]}",
                                      "{`role`:`tool`,`tool_call_id`:`x`,`content`:`1`}",
                                      "{`role`:`tool`,`tool_call_ids`:[`x`],`content`:`2`}"};
        const QByteArray array = '[' + messages.join(',') + ']';
        for (const QByteArray &file : {sample({array}), sample({"{`messages`:" + array + '}'}),
                                       sample({"{`history`:" + array + '}'}), sample(messages)}) {
            QCOMPARE(outlineOf(must(readConversation(file)).events),
                     "prompt:Go says: calls:lost{} says: calls:A{} calls:B{} A:1 B:2 lost:cancelled");
        }
    }

    void refusesOtherFiles()
    {
        QVERIFY_CONTAINS(errorOf(readConversation(" \n")), "empty");
        QVERIFY_CONTAINS(errorOf(readConversation("[\n1,")), "line 2");
        QVERIFY_CONTAINS(errorOf(readConversation("// mine\n{}")), "line 1");
        QVERIFY_CONTAINS(errorOf(readConversation(QByteArray(100'000, '['))), "neither JSON");
        QVERIFY_CONTAINS(errorOf(readConversation(sample({"{`name`:`x`}"}))), "not a conversation");
        QVERIFY_CONTAINS(errorOf(readConversation(sample({"{`format`:`paddock`,`version`:2}"}))),
                         "newer version");
    }

    void readsRealTranscripts()
    {
        const QString shared = qEnvironmentVariable("PADDOCK_SHARED");
        if (shared.isEmpty())
            QSKIP("PADDOCK_SHARED does not name a folder with real transcripts");
        const QList<std::tuple<QString, int, int, int>> files{{"claude-code.jsonl", 4, 11, 10},
                                                              {"codex.jsonl", 1, 6, 5},
                                                              {"swe-agent.traj", 1, 11, 11},
                                                              {"mini-swe-agent.traj.json", 11, 10, 0}};
        for (const auto &[name, prompts, responses, calls] : files) {
            const ImportedConversation read =
                must(readConversation(must(loadFile(shared + "/transcripts/" + name))));
            QCOMPARE(read.warnings, QStringList());
            QCOMPARE(std::ranges::count_if(read.events, &Event::is<event::Prompt>), prompts);
            QCOMPARE(std::ranges::count_if(read.events, &Event::is<event::Assistant>), responses);
            QCOMPARE(std::ranges::count_if(read.events, &Event::is<event::CallStarted>), calls);
            QCOMPARE(std::ranges::count_if(read.events, &Event::is<event::ToolResult>), calls);
        }
    }

    void jsonImportsBackWhole()
    {
        Rig rig;
        runSampleWithMarkup(rig);
        const QByteArray first = exported(rig, rig.threadId());
        const ImportReport report = importBytes(rig, first);
        QCOMPARE(exported(rig, report.thread.id), first);
        QCOMPARE(report.warnings, QStringList());
        const QList<Event> events = must(rig.engine().journal().events(report.thread.id));
        const auto last =
            std::find_if(events.rbegin(), events.rend(), std::mem_fn(&Event::is<event::Assistant>));
        QCOMPARE(must(rig.engine().journal().exchange(last->id)).request, rig.model.lastRequest().bytes);

        const ImportedConversation cut = must(readConversation(first.first(first.lastIndexOf("Done."))));
        QVERIFY_CONTAINS(cut.warnings.value(0), "cut off");
        QVERIFY_CONTAINS(outlineOf(cut.events), "calls:Read");
    }

    void anImportLeavesNothingToRun()
    {
        Rig rig;
        rig.model.call("Bash", QJsonObject{{"command", "touch ran"}});
        QCOMPARE(rig.prompt().reason, EndReason::Paused);
        const Thread imported = importBytes(rig, exported(rig, rig.threadId())).thread;
        QCOMPARE(must(rig.engine().journal().pendingInterrupts()).size(), 1);
        QVERIFY(imported.settings.workspace.isEmpty() && imported.settings.model.baseUrl.isEmpty());

        const auto session = must(rig.engine().session(imported.id));
        must(session->state.changeSettings({{"workspace", rig.workspace.path()},
                                            {"mode", "allow-all"},
                                            {"model", rig.model.choice("anthropic")}}));
        rig.model.say("Going on.");
        QCOMPARE(must(session->prompt({"Next"})).reason, EndReason::Finished);
        QVERIFY(!rig.workspace.has("ran"));
    }

    void anAnswerThatWasCutOffDoesNotSwallowTheMarkdownAfterIt()
    {
        Rig rig;
        for (const char *answer : {"~~~\\ncode", "<!-- note", "<pre>"}) {
            const QByteArray file = sample({"{`role`:`assistant`,`content`:`" + QByteArray(answer) + "`}",
                                            "{`role`:`user`,`content`:`Go on`}"});
            QVERIFY_CONTAINS(
                markdownToHtml(exported(rig, importBytes(rig, file).thread.id, ExportFormat::Markdown)),
                "<h2>User</h2>");
        }
    }

    void aPageShowsWhatACallDid()
    {
        Rig rig;
        rig.start({{"mode", "auto"}});
        rig.model.call("Write", QJsonObject{{"path", "f"}, {"content", "<one>\ntwo\n"}});
        rig.model.call("Bash", QJsonObject{{"command", "exit 3"}});
        rig.model.say("Done.");
        rig.prompt();
        const QString html = exported(rig, rig.threadId(), ExportFormat::Html);
        for (const char *shown :
             {"<pre>\n&lt;one&gt;\ntwo\n</pre>", "<ins>+&lt;one&gt;</ins>", "exit code 3"})
            QVERIFY_CONTAINS(html, shown);
    }

    void pagesKeepTextAsText()
    {
        Rig rig;
        runSampleWithMarkup(rig);
        const QString html = exported(rig, rig.threadId(), ExportFormat::Html);
        for (const char *live : {"<script", "<img", "<iframe", "<link"})
            QVERIFY2(!html.contains(live), live);
        for (const char *shown :
             {"<strong>Bold</strong>", "&lt;script&gt;alert(1)", "%2</title>", "default-src"})
            QVERIFY_CONTAINS(html, shown);
        const QString markdown = exported(rig, rig.threadId(), ExportFormat::Markdown);
        QVERIFY_CONTAINS(markdown, "> \\<iframe\\>\n");
        QVERIFY_CONTAINS(markdown, "**Read a (done)**");
        QVERIFY_CONTAINS(markdown, "````text\n");
    }
};

QTEST_GUILESS_MAIN(ExchangeTest)
#include "ExchangeTest.moc"
