#include "base/System.h"
#include "tests/support/core/Cli.h"
#include "tests/support/sandbox/FolderDump.h"

using namespace paddock;
using namespace paddock::test;

namespace {

MockReply runs(const QString &command)
{
    return {.calls = {{"Bash", QJsonObject{{"command", command}}}}};
}

// The official Python SDK, as the client of `paddock acp`.
class Editor {
public:
    explicit Editor(const Cli &cli, const QStringList &options = {}) : m_folder(cli.workspace.path())
    {
        m_process.setProcessEnvironment(cli.environment);
        m_process.start(qEnvironmentVariable("PADDOCK_PEERS") + "/bin/python",
                        QStringList{qEnvironmentVariable("PADDOCK_SOURCE_DIR") + "/tests/e2e/sdk_editor.py",
                                    programPath("paddock"), "acp", "--base-url", cli.model.baseUrl(),
                                    "--model", "mock"} +
                            options);
        call("initialize", {{"protocol_version", 1}});
    }
    ~Editor()
    {
        m_process.closeWriteChannel();
        const CliResult ended = Cli::finish(m_process);
        QVERIFY2(ended.status == 0 && !ended.err.contains("Traceback"), qPrintable(ended.err));
    }

    int send(const QString &method, QJsonObject arguments = {})
    {
        arguments["id"] = ++m_lastId;
        arguments["call"] = method;
        if (!QStringList{"initialize", "new_session", "list_sessions"}.contains(method))
            arguments["session_id"] = session;
        m_process.write(jsonText(arguments) + '\n');
        return m_lastId;
    }
    QJsonValue answerTo(int id)
    {
        const QJsonObject line = take([id](const QJsonObject &one) { return one["id"] == id; });
        return line.contains("error") ? line["error"] : line["result"];
    }
    QJsonValue call(const QString &method, const QJsonObject &arguments = {})
    {
        return answerTo(send(method, arguments));
    }
    QJsonValue open(const QString &method = "new_session", const QJsonArray &servers = {})
    {
        const QJsonValue opened = call(method, {{"cwd", m_folder}, {"mcp_servers", servers}});
        session = opened["sessionId"].toString(session);
        return opened;
    }
    int prompt(const QString &text)
    {
        return send("prompt", {{"prompt", QJsonArray{QJsonObject{{"type", "text"}, {"text", text}}}}});
    }
    QString stopReason(int id)
    {
        const QJsonValue answer = answerTo(id);
        return answer["stopReason"].toString(answer["message"].toString());
    }
    QJsonValue asked()
    {
        return take([](const QJsonObject &one) { return one.contains("permission"); }).value("permission");
    }
    QJsonValue answer(const QString &kind)
    {
        const QJsonValue call = asked();
        m_process.write(jsonText(QJsonObject{{"answer", kind}}) + '\n');
        return call;
    }
    // Waits for an update of this kind that holds the text.
    QJsonValue update(const QString &kind, const QByteArray &text = {})
    {
        return take([&](const QJsonObject &one) {
                   return one["update"]["sessionUpdate"] == kind && jsonText(one).contains(text);
               })
            .value("update");
    }

    QString session;

private:
    QJsonObject take(const std::function<bool(const QJsonObject &)> &isWanted)
    {
        waitUntil([&] {
            while (m_process.canReadLine())
                m_lines.append(json(m_process.readLine()));
            return std::ranges::any_of(m_lines, isWanted);
        });
        return m_lines.takeAt(std::ranges::find_if(m_lines, isWanted) - m_lines.begin());
    }

    QString m_folder;
    QProcess m_process;
    QList<QJsonObject> m_lines;
    int m_lastId = 0;
};

} // namespace

#define SKIP_WITHOUT_SDK()                                                                                   \
    if (qEnvironmentVariableIsEmpty("PADDOCK_PEERS"))                                                        \
    QSKIP("The protocol's SDK is not installed for the tests; run ./dev peers")

class EditorTest : public QObject {
    Q_OBJECT

private slots:
    void anApprovalADenialACancelAndAnUndo()
    {
        SKIP_WITHOUT_SDK();
        Cli cli;
        cli.workspace.write("a.txt", "-- old\n");
        Editor editor(cli);
        editor.open();
        editor.update("available_commands_update", "undo");
        cli.model.reply(
            {.text = "Editing",
             .calls = {{"Edit", R"({"path": "a.txt", "oldString": "old", "newString": "new"})"}}});
        cli.model.reply(runs("touch denied"));
        cli.model.reply(runs("touch begun; sleep 600"));
        const int turn = editor.prompt("Go");
        const QJsonValue diff = editor.answer("allow_once")["content"][0];
        QCOMPARE(diff["path"], cli.workspace.path("a.txt"));
        QCOMPARE(diff["oldText"].toString() + diff["newText"].toString(), "-- old\n-- new\n");
        QCOMPARE(editor.answer("reject_once")["title"], "touch denied");
        editor.answer("allow_once");
        waitUntil([&] { return cli.workspace.has("begun"); });
        editor.call("cancel");
        QCOMPARE(editor.stopReason(turn), "cancelled");
        editor.update("agent_message_chunk", "Edit");
        editor.update("tool_call_update", "denied this call");
        QCOMPARE(runShell(cli.workspace.path(), "ls; cat a.txt"), "a.txt\nbegun\n-- new\n");

        cli.workspace.write("mine", "");
        QCOMPARE(editor.stopReason(editor.prompt("/undo")), "end_turn");
        editor.update("agent_message_chunk", "begun");
        QCOMPARE(runShell(cli.workspace.path(), "ls; cat a.txt"), "a.txt\nmine\n-- old\n");

        cli.model.reply(runs("touch never"));
        const int dismissed = editor.prompt("Again");
        editor.answer("cancelled");
        QCOMPARE(editor.stopReason(dismissed), "cancelled");
        QVERIFY(!cli.workspace.has("never"));
    }

    void modesModelsQuestionsAndErrors()
    {
        SKIP_WITHOUT_SDK();
        Cli cli;
        cli.model.setModels({"mock", "larger"});
        Editor editor(cli, {"--max-steps", "2"});
        QCOMPARE(editor.open()["modes"]["currentModeId"], "ask");
        QCOMPARE(editor.call("set_session_mode", {{"mode_id", "reckless"}})["code"], -32602);
        editor.call("set_session_mode", {{"mode_id", "auto"}});
        QCOMPARE(editor.call("set_config_option", {{"config_id", "model"},
                                                   {"value", "larger"}})["configOptions"][1]["currentValue"],
                 "larger");
        cli.model.reply(runs("touch unasked"));
        cli.model.call("Ask", R"({"question": "Which colour?"})");
        QCOMPARE(editor.stopReason(editor.prompt("Go")), "end_turn");
        editor.update("agent_message_chunk", "Which colour?");
        QVERIFY(cli.workspace.has("unasked"));
        QCOMPARE(editor.stopReason(editor.prompt("Blue")), "max_turn_requests");
        cli.model.reply(MockReply::error(400, "No luck"));
        QVERIFY_CONTAINS(editor.stopReason(editor.prompt("/continue")), "No luck");
        QCOMPARE(cli.model.lastRequest().lastToolResult(), "Blue");
        QCOMPARE(cli.model.lastRequest().json()["model"], "larger");
    }

    void aThreadIsListedLoadedAndSharedWithOtherProcesses()
    {
        SKIP_WITHOUT_SDK();
        Cli cli;
        cli.model.reply(runs("touch first"));
        const CliResult paused = cli.run({}, "From the command line");
        Editor editor(cli);
        QCOMPARE(editor.call("list_sessions", {{"cwd", cli.home.path()}})["sessions"], QJsonArray());
        editor.session =
            editor.call("list_sessions", {{"cwd", cli.workspace.path()}})["sessions"][0]["sessionId"]
                .toString();
        QCOMPARE(editor.session, paused.thread());
        editor.open("load_session");
        editor.update("user_message_chunk", "From the command line");
        editor.update("tool_call", "touch first");

        const int turn = editor.prompt("/continue");
        editor.asked();
        cli.model.say("Answered elsewhere.");
        QCOMPARE(cli({"resume", editor.session, "--approve", paused.interrupt(), "--mode", "edits"}).status,
                 0);
        QCOMPARE(editor.stopReason(turn), "end_turn");
        editor.update("agent_message_chunk", "Answered elsewhere.");
        editor.update("current_mode_update", "edits");
        QVERIFY(cli.workspace.has("first"));
    }

    void aCommandWaitsForTheAnswerAboutItsHost()
    {
        SKIP_WITHOUT_SDK();
        Cli cli;
        MockModel server;
        Editor editor(cli, {"--mode", "auto", "--network", "ask"});
        editor.open();
        cli.model.reply(runs("curl -s --noproxy '' " + server.baseUrl() + "/models"));
        cli.model.say("Done.");
        const int turn = editor.prompt("Go");
        QVERIFY_CONTAINS(editor.answer("allow_once")["title"].toString(), "Connect to 127.0.0.1");
        QCOMPARE(editor.stopReason(turn), "end_turn");
        QVERIFY_CONTAINS(cli.model.lastRequest().lastToolResult(), "mock");
    }

    void anEditorsServersAreOfferedAndItsEndLeavesTheApprovalWaiting()
    {
        SKIP_WITHOUT_SDK();
        Cli cli;
        cli.workspace.write("server.py", must(loadFile(qEnvironmentVariable("PADDOCK_SOURCE_DIR") +
                                                       "/tests/core/tools/mcp/server.py")));
        QString thread;
        {
            Editor editor(cli);
            editor.open("new_session",
                        {json(R"({"name": "own", "command": "python3", "args": ["server.py"], "env": []})")});
            cli.model.reply(runs("touch later"));
            editor.prompt("Go");
            editor.asked();
            thread = editor.session;
        }
        QVERIFY_CONTAINS(cli.model.lastRequest().toolNames().join(' '), "mcp__own__");
        QCOMPARE(cli({"resume", thread}).status, 3);
    }

    void whatMakesNoSenseGetsAnError()
    {
        const Cli cli;
        cli.home.write(
            "input",
            "not json\r\n\n"
            R"({"jsonrpc":"2.0","id":1,"method":"session/dance"})"
            "\n"
            R"({"jsonrpc":"2.0","id":"b","method":"session/new","params":{"cwd":"here"}})"
            "\n"
            R"({"jsonrpc":"2.0","id":3,"method":"session/load","params":{"cwd":"/","sessionId":"none"}})"
            "\n"
            R"({"jsonrpc":"2.0","id":4,"method":"session/prompt","params":[]})"
            "\n");
        const auto serve = [&](const QString &input, const QString &after = " || true") {
            return runShell(cli.home.path(),
                            input + " | PADDOCK_HOME=$PWD " + programPath("paddock") + " acp 2>&1" + after);
        };
        QList<int> codes;
        for (const QJsonObject &line : CliResult{.out = serve("cat input")}.lines())
            codes.append(line["error"]["code"].toInt());
        std::ranges::sort(codes);
        QCOMPARE(codes, QList({-32700, -32602, -32602, -32602, -32601}));
        QJsonObject request = json(R"({"jsonrpc": "2.0", "id": 1, "method": "session/new"})");
        request["params"] = QJsonObject{{"cwd", cli.workspace.path()}};
        cli.home.write("input", jsonText(request) + '\n');
        const QByteArray opened = serve(
            "{ cat input; until grep -qs available_commands said; do sleep 0.1; done; }", " | tee said");
        QVERIFY(opened.indexOf("availableModes") < opened.indexOf("available_commands"));
        QVERIFY_CONTAINS(serve("cat /dev/zero"), "a line of more than 64 MiB");
    }
};

QTEST_GUILESS_MAIN(EditorTest)
#include "EditorTest.moc"
