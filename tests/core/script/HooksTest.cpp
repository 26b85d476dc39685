#include "tests/support/core/Calls.h"
#include "tests/support/sandbox/TemporaryVariable.h"

#include <QSignalSpy>

using namespace paddock;
using namespace paddock::test;

class HooksTest : public QObject {
    Q_OBJECT

    static void useHook(Rig &rig, const QByteArray &code, const QJsonObject &options = {{"mode", "auto"}})
    {
        rig.home.write("hook.ts", code);
        rig.configure(json(R"({"hooks": ["hook.ts"], "scripts": {"cpuSeconds": 0.3}})"));
        rig.start(options);
    }

    static void useFunction(Rig &rig, const QByteArray &code)
    {
        rig.home.write("tool.ts", code);
        rig.configure(json(R"({"context": {"token": {"secret": true}, "other": {}},
            "customTools": {"Mine": {"description": "Mine.", "function": "tool.ts", "context": ["token"]}}})"));
        rig.start({{"mode", "allow-all"}});
        rig.session().state.setContext("token", "hunter2-hunter2");
        rig.session().state.setContext("other", "not for it");
    }

    static void useExample(Rig &rig, const QString &name)
    {
        rig.start({{"mode", "allow-all"},
                   {"configFile",
                    qEnvironmentVariable("PADDOCK_SOURCE_DIR") + "/examples/" + name + "/config.json"}});
    }

    const QJsonObject m_write{{"path", "a.txt"}, {"content", "text"}};

private slots:
    void aFaultyHookBlocksTheCall_data()
    {
        QTest::addColumn<QString>("body");
        QTest::addColumn<QString>("cause");
        QTest::newRow("throws") << "\n\nthrow new Error('never')" << "hook.ts:3: throw new Error('never')";
        QTest::newRow("blocks") << "return { block: 'Not today.' }" << "Not today.";
        QTest::newRow("misspelt result") << "return { blocked: 'x' }" << "blocked";
        QTest::newRow("returns false") << "return false" << "returned is wrong";
        QTest::newRow("invalid input") << "return { input: { path: 5 } }" << "not valid";
        QTest::newRow("spins") << "for (;;);" << "processor time";
        QTest::newRow("never settles") << "await new Promise(() => {})" << "nothing will settle";
    }

    void aFaultyHookBlocksTheCall()
    {
        QFETCH(QString, body);
        QFETCH(QString, cause);
        Rig rig;
        useHook(rig, "export async function beforeTool({ name }) { if (name !== 'Write') return; " +
                         body.toUtf8() + "\n}");
        QVERIFY_CONTAINS(callOnce(rig, "Write", m_write), cause);
        QVERIFY(!rig.workspace.has("a.txt"));
        callOnce(rig, "List");
        QVERIFY(rig.all<event::ToolResult>().last().ok);
    }

    void aFileThatCannotLoadEndsTheRun_data()
    {
        QTest::addColumn<QString>("code");
        QTest::addColumn<QString>("cause");
        QTest::newRow("syntax") << "\xef\xbb\xbf\r\nexport const = 1;" << "hook.ts:2: export const = 1;";
        QTest::newRow("import") << "import fs from 'fs';\nexport const beforeTool = fs.x;"
                                << "must stand alone";
        QTest::newRow("misspelt") << "export function beforeTools() {}" << "exports none of";
    }

    void aFileThatCannotLoadEndsTheRun()
    {
        QFETCH(QString, code);
        QFETCH(QString, cause);
        Rig rig;
        useHook(rig, code.toUtf8());
        QVERIFY_CONTAINS(rig.prompt().message, cause);
        QCOMPARE(rig.model.requestCount(), 0);

        rig.home.write("hook.ts", "export function beforeTool() {}");
        rig.model.say("Hello.");
        QCOMPARE(rig.prompt().reason, EndReason::Finished);
    }

    void hooksWrapTheCallsOfScriptsInOneHelper()
    {
        Rig rig;
        useHook(rig, R"(let calls = 0;
            export const beforeTool = ({ name, input }) => name === "Write" ? { input: { ...input, path: "b" } } : undefined;
            export const afterTool = ({ name }) => name === "Write" ? { value: { nth: ++calls } } : undefined;)");
        const QString script = "return await Write({ path: 'a', content: 'x' })";
        QVERIFY_CONTAINS(runScript(rig, script), R"({"nth":1})");
        QVERIFY_CONTAINS(runScript(rig, script), R"({"nth":2})");
        QVERIFY(rig.workspace.has("b") && !rig.workspace.has("a"));
        QCOMPARE(descendantsNamed("paddock-script").size(), 1);
        rig.restart();
        QVERIFY(descendantsNamed("paddock-script").isEmpty());
    }

    void theWorkspacesOwnEsbuildIsNotRun()
    {
        Rig rig;
        rig.workspace.write("bin/esbuild", "#!/bin/sh\nexit 1\n");
        QVERIFY(QFile::setPermissions(rig.workspace.path("bin/esbuild"), QFile::ReadOwner | QFile::ExeOwner));
        const TemporaryVariable path("PATH", rig.workspace.path("bin").toUtf8() + ':' + qgetenv("PATH"));
        useHook(rig, "export const stopWhen = () => 'Compiled.';");
        QCOMPARE(rig.prompt().message, "Compiled.");
    }

    void aFaultyAfterHookWithholdsTheResult()
    {
        Rig rig;
        rig.workspace.write("a.txt", "private words");
        useHook(rig, "export function afterTool() { throw new Error('oops') }");
        QVERIFY_CONTAINS(callOnce(rig, "Read", {{"path", "a.txt"}}), "withheld");
        QVERIFY(!rig.model.lastRequest().bytes.contains("private words"));
    }

    void prepareStepChangesOneStep()
    {
        Rig rig;
        rig.home.write("hook.ts", R"(
            export const prepareStep = ({ calls }) => calls[0]?.name !== "List" ? undefined :
                { tools: ["Mine"], model: "other", context: { stage: "late" }, sandbox: { driver: "local" } };
            export const describe = ({ context, sandbox }) => `${context.stage} on ${sandbox.driver}`;
            export const execute = (_, { context, sandbox }) => describe({ context, sandbox });)");
        rig.configure(json(R"({"hooks": ["hook.ts"], "context": {"stage": {"default": "early"}},
            "customTools": {"Mine": {"description": "x", "function": "hook.ts", "context": ["stage"]}}})"));
        rig.start({{"mode", "allow-all"}});
        rig.model.call("List", "{}");
        QCOMPARE(callOnce(rig, "Mine"), "late on local");
        const QList<MockRequest> &requests = rig.model.requests();
        QCOMPARE(requests[1].toolNames(), QStringList{"Mine"});
        QCOMPARE(requests[1].toolDescription("Mine"), "late on local");
        QCOMPARE(requests[1].json()["model"].toString(), "other");
        for (const MockRequest &request : {requests[0], requests[2]}) {
            QCOMPARE(request.toolDescription("Mine"), "early on bwrap");
            QCOMPARE(request.json()["model"].toString(), "mock");
        }
    }

    void aFunctionGetsItsCapabilitiesAndLeaksNoSecret()
    {
        Rig rig;
        useFunction(rig,
                    R"(export async function execute(input, { session, sandbox, storage, context, tool }) {
            await sandbox.writeFile("made", "é");
            const ran = await sandbox.run("cat made - && echo $A && exit 3", { input: "+", env: { A: "a" } });
            await Promise.all([storage.set("token", context.token), storage.set("gone", 1), storage.set("nil", null)]);
            await storage.delete("gone");
            const missing = await sandbox.readFile("none").catch(() => "missing");
            return [tool, session.mode, ran.stdout, ran.exitCode, Object.keys(context), context.token.length, missing,
                    await storage.keys(), await storage.get("token"), await storage.get("nil"), typeof await storage.get("gone")];
        })");
        QCOMPARE(callOnce(rig, "Mine"),
                 R"(["Mine","allow-all","é+a\n",3,["token"],15,"missing",["nil","token"],)"
                 R"("[secret]",null,"undefined"])");
        QCOMPARE(rig.timeline().snapshots().last().added, 1);
    }

    void theModelGetsOnlyTheBeginningOfALongResult()
    {
        Rig rig;
        useFunction(rig, "export const execute = () => 'x'.repeat(100000);");
        QVERIFY(callOnce(rig, "Mine").endsWith("x\n[70000 more characters were left out]"));
        QVERIFY_CONTAINS(runScript(rig, "return (await Mine()).length"), "100000");
    }

    void cancelEndsADescriptionThatWaits()
    {
        Rig rig;
        useFunction(rig, "export const describe = ({ sandbox }) => sandbox.run('touch began; sleep 600');");
        auto run = rig.session().prompt({"Go"});
        waitUntil([&] { return rig.workspace.has("began"); });
        must(rig.session().cancel());
        QCOMPARE(must(std::move(run)).reason, EndReason::Cancelled);
    }

    void cancelEndsAFunctionThatSpins()
    {
        Rig rig;
        useFunction(rig,
                    "export function execute({ spin }) { console.log('in'); while (spin); return 'back'; }");
        rig.model.call("Mine", R"({"spin": true})");
        const QSignalSpy printed(&rig.engine().notifier(), &Notifier::outputStreamed);
        auto run = rig.session().prompt({"Go"});
        waitUntil([&] { return !printed.isEmpty(); });
        must(rig.session().cancel());
        QCOMPARE(must(std::move(run)).reason, EndReason::Cancelled);
        rig.session().state.setContext("token", "hunter2-hunter2");
        QCOMPARE(callOnce(rig, "Mine"), "back");
    }

    void theHookExamplesWork()
    {
        Rig rig;
        useExample(rig, "hooks");
        rig.model.call("List", "{}");
        rig.model.call("Write", R"({"path": "run.sh", "content": "if true"})");
        for (const char *path : {"Cargo.lock", "a/uv.lock", "package-lock.json"})
            rig.model.call("Write", QJsonObject{{"path", path}, {"content", ""}});
        const event::End end = rig.prompt();
        QCOMPARE(end.reason, EndReason::Limit);
        QCOMPARE(end.message, "Every call of the last three steps failed.");
        QVERIFY(!rig.model.requests().first().toolNames().contains("Write"));
        QCOMPARE(rig.workspace.read("run.sh"), "if true\n");
        QVERIFY_CONTAINS(rig.model.lastRequest().toolResults()[1], "syntax error");
        QVERIFY_CONTAINS(rig.model.lastRequest().lastToolResult(), "Lockfiles are generated");
    }

    void theFunctionExamplesWork()
    {
        Rig rig;
        rig.workspace.write("a.txt", "one two\nthree\n");
        useExample(rig, "functions");
        QCOMPARE(callOnce(rig, "CountWords", {{"path", "a.txt"}}), R"({"words":3})");
        QVERIFY_CONTAINS(callOnce(rig, "CountWords", {{"path", "none"}}), "count-words.ts:4:");
        callOnce(rig, "Notes", {{"add", "first"}});
        QVERIFY_CONTAINS(rig.model.lastRequest().toolDescription("Notes"),
                         "everyone keeps about " + rig.workspace.path());
        rig.restart();
        useExample(rig, "functions");
        QCOMPARE(callOnce(rig, "Notes", {{"add", "second"}}), R"({"notes":["first","second"]})");
    }
};

QTEST_GUILESS_MAIN(HooksTest)
#include "HooksTest.moc"
