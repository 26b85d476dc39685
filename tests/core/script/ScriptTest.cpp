#include "base/System.h"
#include "core/script/Declarations.h"
#include "tests/support/core/Calls.h"

#include <QSignalSpy>
#include <csignal>

using namespace paddock;
using namespace paddock::test;

class ScriptTest : public QObject {
    Q_OBJECT

    // Returns once the script has printed something.
    static Task<Result<event::End>> startScript(Rig &rig, const QString &code)
    {
        rig.model.call("JavaScript", QJsonObject{{"code", code}});
        rig.model.say("Done.");
        const QSignalSpy printed(&rig.engine().notifier(), &Notifier::outputStreamed);
        auto run = rig.session().prompt({"Go"});
        waitUntil([&] { return !printed.isEmpty(); });
        return run;
    }

private slots:
    void showsTheConsoleAndTheKeysOfDataOnly()
    {
        Rig rig;
        rig.workspace.write("a.txt", "hidden words\n");
        QCOMPARE(
            runScript(rig, R"(
            interface File { content: string }
            const file: File = await Read({ path: "a.txt" });
            data.text = file.content;
            const loop: any = { set: new Set([1]) };
            loop.self = loop;
            console.log("%d bytes", file.content.length, loop, undefined, 5n, "é😀");
            return [1, "two"];)"),
            "13 bytes {\"set\":Set[1],\"self\":[Circular]} undefined 5 é😀\n[1,\"two\"]\ndata keys: text");
        QVERIFY(!rig.model.lastRequest().bytes.contains("hidden words"));
        QCOMPARE(rig.all<event::ToolResult>().first().parent, rig.all<event::ToolResult>().last().call);
    }

    void onlySuccessCommitsData()
    {
        Rig rig;
        runScript(rig, "data.n = 1");
        QVERIFY_CONTAINS(runScript(rig, "data.n = 2; data.more = 1; throw new Error('no')"), "data keys: n");
        rig.restart();
        QCOMPARE(runScript(rig, "return data"), "{\"n\":1}\ndata keys: n");
        QCOMPARE(rig.all<event::ScriptData>().size(), 1);
    }

    void endsInAClearError_data()
    {
        QTest::addColumn<QString>("code");
        QTest::addColumn<QString>("cause");
        QTest::addColumn<int>("line");
        const auto row = [](const char *name, const char *code, const char *cause, int line) {
            QTest::newRow(name) << code << cause << line;
        };
        row("thrown", "type A = {\n a: 1\n};\n\nenum E { x }\nthrow new Error('boom');", "Error: boom", 6);
        row("CRLF", "\xef\xbb\xbf// note\r\n\r\nconst a: any = null;\r\na.b.c;\r\n", "TypeError", 4);
        row("joined lines", "const a = [1,\n 2,\n missing(),\n 3].length;", "ReferenceError", 3);
        row("syntax", "const a = 1;\nconst b = ;", "SyntaxError: Unexpected", 2);
        row("unclosed", "if (true) {\n console.log(1);", "brackets do not match", 2);
        row("import", "import fs from 'fs';", "cannot import", 1);
        row("dynamic import", "await import('os');", "could not load module", 0);
        row("fetch", "\nawait fetch('x');", "call the tools", 2);
        row("failed call", "\n\nawait Read({ path: 'none' });", "ToolError", 3);
        row("failed call not awaited", "\nRead({ path: 'none' });", "ToolError", 2);
        row("invalid input", "await Read({});", "not valid", 1);
        row("input not an object", "await Read('a');", "takes one object", 1);
        row("loop", "let n = 0;\nwhile (true) n = Math.abs(n);", "processor time", 2);
        row("caught loop", "for (;;) await (async () => { for (;;); })().catch(() => {});", "processor time",
            0);
        row("promise loop", "for (;;) await null;", "processor time", 0);
        row("regular expression", "return /(a+)+$/.test('a'.repeat(60) + '!');", "processor time", 0);
        row("recursion", "function f(n: number): number {\n return f(n + 1) + 1;\n}\nf(0);", "too deep", 2);
        row("memory", "const a = [];\nfor (;;) a.push('x'.repeat(100000) + a.length);", "MiB of memory", 2);
        row("caught memory", "try { new Uint8Array(1e9) } catch {}", "MiB of memory", 0);
        row("never settles", "await new Promise(() => {});", "nothing will settle", 0);
        row("calls", "\nfor (;;) try { List() } catch {}", "more than 20 calls", 2);
        row("large data", "data.text = 'x'.repeat(3000);", "scripts.maxDataKiB", 0);
        row("Map in data", "data.index = new Map();", "holds a Map under \"index\"", 0);
        row("deep data", "for (let n = 0; n < 200; n++) data = { data };", "levels deep", 0);
        row("data replaced", "data = 5;", "must stay an object", 0);
    }

    void endsInAClearError()
    {
        QFETCH(QString, code);
        QFETCH(QString, cause);
        QFETCH(int, line);
        Rig rig;
        rig.configure(
            json(R"({"scripts": {"cpuSeconds": 0.3, "memoryMiB": 8, "maxCalls": 20, "maxDataKiB": 2}})"));
        const QString result = runScript(rig, code);
        QVERIFY_CONTAINS(result, cause);
        if (line > 0)
            QVERIFY_CONTAINS(result,
                             QString("at line %1: %2").arg(line).arg(code.split('\n')[line - 1].trimmed()));
        QVERIFY(!rig.all<event::ToolResult>().last().ok);
        QVERIFY(descendantsNamed("paddock-script").isEmpty());
    }

    void boundsTheConsole()
    {
        Rig rig;
        rig.configure(json(R"({"scripts": {"maxConsoleCharacters": 101}})"));
        const QString result = runScript(rig, "for (let n = 0; n < 100; n++) console.log('😀'.repeat(100))");
        QVERIFY_CONTAINS(result, "[19999 more characters");
        QVERIFY(result.size() < 200 && result.isValidUtf16());
    }

    void waitingCostsNoProcessorTime()
    {
        Rig rig;
        rig.configure(json(R"({"scripts": {"cpuSeconds": 0.2}})"));
        rig.start({{"mode", "auto"}});
        QVERIFY_CONTAINS(runScript(rig, "const from = Date.now(); await Bash({ command: 'sleep 0.4' });"
                                        "return +new Date() - from >= 400"),
                         "true");
    }

    void callsOverlapAndTheRestQueue()
    {
        Rig rig;
        rig.configure(json(R"({"scripts": {"maxParallelCalls": 3}})"));
        rig.start({{"mode", "auto"}});
        // None of the first three can end before all of them have begun.
        QVERIFY_CONTAINS(runScript(rig, R"(
            const meet = (n) => Bash({ command: `touch ${n}; until [ -e 0 -a -e 1 -a -e 2 ]; do sleep 0.01; done; echo ${n}` });
            return (await Promise.all([0, 1, 2, 3, 4, 5, 6].map(meet))).map((r) => r.stdout.trim()).join(""))"),
                         "0123456");
        int running = -1; // the script is a call too
        int most = 0;
        for (const Event &event : rig.events())
            most = std::max(most, running += event.is<event::CallStarted>() - event.is<event::ToolResult>());
        QCOMPARE(most, 3);
    }

    void finishesCallsThatItDidNotAwait()
    {
        Rig rig;
        rig.start({{"mode", "auto"}});
        runScript(
            rig,
            "['a', 'b'].forEach(async (path) => { await List(); await Write({ path, content: path }) })");
        QCOMPARE(rig.workspace.read("a") + rig.workspace.read("b"), "ab");
    }

    void interruptsSurfaceTogetherAndADenialRejectsOnePromise()
    {
        Rig rig;
        QCOMPARE(runScript(rig, R"(
            const all = await Promise.allSettled([Write({ path: "a", content: "1" }), Write({ path: "b", content: "2" }),
                                                  List().then(() => Ask({ question: "Which?" }))]);
            console.log(all[0].value.bytes, all[1].reason.outcome, all[1].reason.message, all[2].value.answer);)"),
                 "(paused)");
        QVERIFY(descendantsNamed("paddock-script").isEmpty());
        rig.restart();
        const auto pending = rig.pending();
        QCOMPARE(pending.size(), 3);
        const auto idOf = [&](const QString &place) {
            return std::ranges::find_if(pending, [&](const auto &asked) { return asked.key.endsWith(place); })
                ->id;
        };
        rig.resume({{idOf(".0"), Decision::Approve},
                    {idOf(".1"), Decision::Deny, {}, "Not b."},
                    {idOf(".3"), Decision::Reply, {}, "That one"}});
        const QString result = rig.model.lastRequest().lastToolResult();
        QVERIFY_CONTAINS(result, "1 denied");
        QVERIFY_CONTAINS(result, "Not b. That one");
        QVERIFY(rig.workspace.has("a") && !rig.workspace.has("b"));
    }

    void aFailureWithdrawsItsInterrupts()
    {
        Rig rig;
        QVERIFY_CONTAINS(
            runScript(rig, "await Promise.all([Write({ path: 'a', content: '' }), Read({ path: 'x' })])"),
            "ToolError");
        QVERIFY(rig.pending().isEmpty() && !rig.workspace.has("a"));
    }

    void aReplayThatDivergesStopsBeforeAnyEffect_data()
    {
        QTest::addColumn<QString>("code");
        QTest::newRow("another input") << "await List({ label: typeof Grep });";
        QTest::newRow("a tool is gone") << "await Grep({ pattern: 'x' });";
        QTest::newRow("ends early") << "if (!globalThis.Grep) return;";
    }

    void aReplayThatDivergesStopsBeforeAnyEffect()
    {
        QFETCH(QString, code);
        Rig rig;
        QCOMPARE(runScript(rig, code + "await Write({ path: 'a', content: '' })"), "(paused)");
        must(rig.session().state.changeSettings(json(R"({"tools": ["JavaScript", "List", "Write"]})")));
        rig.restart();
        QCOMPARE(rig.approve().reason, EndReason::Finished);
        QVERIFY_CONTAINS(rig.model.lastRequest().lastToolResult(), "replay diverged");
        QVERIFY(!rig.workspace.has("a"));
    }

    void cancelEndsASpinningScript()
    {
        Rig rig;
        rig.configure(json(R"({"scripts": {"cpuSeconds": 3600}})"));
        auto run = startScript(rig, "console.log('spinning'); for (;;);");
        must(rig.session().cancel());
        QCOMPARE(must(std::move(run)).reason, EndReason::Cancelled);
        QCOMPARE(rig.all<event::ToolResult>().last().outcome, Outcome::Cancelled);
        QVERIFY(descendantsNamed("paddock-script").isEmpty());
    }

    void theHelperIsSealedAndItsDeathFailsOnlyTheCall()
    {
        Rig rig;
        auto run = startScript(rig, "console.log('spinning'); for (;;);");
        const qint64 helper = descendantsNamed("paddock-script").value(0);
        QVERIFY(helper > 0);
        const QString folder = QString("/proc/%1/").arg(helper);
        QVERIFY_CONTAINS(must(loadFile(folder + "status")), "Seccomp:\t2");
        QVERIFY(!must(loadFile(folder + "environ")).contains("HOME="));
        kill(static_cast<pid_t>(helper), SIGKILL);
        QCOMPARE(must(std::move(run)).reason, EndReason::Finished);
        QVERIFY_CONTAINS(rig.model.lastRequest().lastToolResult(), "crashed");
    }

    void runScriptWrapsOnlyTheActiveTools()
    {
        Rig rig;
        rig.start(json(R"({"scriptOnly": true, "tools": ["Read"], "mode": "allow-all"})"));
        QVERIFY_CONTAINS(callOnce(rig, "sandbox_runScript", {{"code", "return [typeof Read, typeof Bash]"}}),
                         R"(["function","undefined"])");
        QCOMPARE(rig.model.lastRequest().toolNames(), QStringList{"sandbox_runScript"});
        const QString description = rig.model.lastRequest().toolDescription("sandbox_runScript");
        for (const char *part :
             {"declare function Read(input: {", "totalLines", "console.log", "`data`", "sealed"})
            QVERIFY_CONTAINS(description, part);
        QVERIFY(!description.contains("function Bash"));
    }

    void runScriptCanBeRenamed()
    {
        Rig rig;
        rig.configure(
            json(R"({"scripts": {"id": "my.run", "name": "Mine", "description": "Use: {declarations}"}})"));
        rig.start({{"scriptOnly", true}});
        QVERIFY_CONTAINS(callOnce(rig, "my_run", {{"code", "return 6 * 7"}}), "42");
        QVERIFY(rig.model.lastRequest().toolDescription("my_run").startsWith("Use: /**"));
    }

    void declaresSchemasAsTypes()
    {
        const QJsonObject node{{"$ref", "#/$defs/node"}};
        QJsonObject properties = json(R"({"kind": {"enum": ["a", 1], "description": "Which"},
            "odd key": {"type": "array", "items": {"type": ["integer", "null"]}},
            "value": {"anyOf": [{"const": true}, {"type": "object"}]}})");
        properties["list"] = node;
        const QJsonObject definitions{{"node", QJsonObject{{"properties", QJsonObject{{"next", node}}}}}};
        const Tool tool{.name = "my-tool",
                        .description = "Ends */ early",
                        .inputSchema = {{"required", QJsonArray{"kind"}},
                                        {"$defs", definitions},
                                        {"properties", properties}}};
        QCOMPARE(declareTools({tool}, Comments::Without),
                 "declare function my_tool(input: { kind: \"a\" | 1; list?: { next?: any }; \"odd key\"?: "
                 "Array<number | null>; value?: true | Record<string, any> }): Promise<any>;\n");
        QVERIFY_CONTAINS(declareTools({tool}, Comments::With),
                         "/** Ends * / early */\ndeclare function my_tool(input: {\n  /** Which */\n  kind:");
        QCOMPARE(scriptIdentifiers({{"a-b"}, {"a.b"}, {"delete"}, {"3d"}}),
                 (QStringList{"a_b", "a_b_", "delete_", "_3d"}));
    }
};

QTEST_GUILESS_MAIN(ScriptTest)
#include "ScriptTest.moc"
