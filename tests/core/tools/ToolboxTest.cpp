#include "core/text/SavedText.h"
#include "core/tools/IdleRules.h"
#include "core/tools/ToolNames.h"
#include "core/tools/skills/Skills.h"
#include "core/workspace/SandboxHost.h"
#include "tests/support/core/Calls.h"
#include "tests/support/sandbox/DriverFixture.h"

#include <QDirIterator>
#include <QTcpServer>
#include <QTcpSocket>
#include <sys/stat.h>

using namespace paddock;
using namespace paddock::test;

namespace {

const char *const deployToken = "tok/en+0123456789";

QString example(const QString &name)
{
    return qEnvironmentVariable("PADDOCK_SOURCE_DIR") + "/examples/" + name + "/config.json";
}

QByteArray skillFile(const QByteArray &name, const QByteArray &more = {})
{
    return "---\nname: " + name + "\ndescription: About " + name + ".\n" + more + "---\nBody of " + name +
           ".\n";
}

MockRequest nextRequest(Rig &rig)
{
    rig.model.say("Hello.");
    rig.prompt();
    return rig.model.lastRequest();
}

struct WarningLog : QObject {
    explicit WarningLog(Rig &rig)
    {
        connect(&rig.engine().notifier(), &Notifier::warned, this,
                [this](const QString &, const QString &line) { text += line + '\n'; });
    }
    QString text;
};

// Answers each request with `response`, or never when that is empty.
struct DeployService : QTcpServer {
    DeployService()
    {
        listen(QHostAddress::LocalHost);
        connect(this, &QTcpServer::newConnection, this, [this] {
            QTcpSocket *socket = nextPendingConnection();
            requests << QByteArray();
            connect(socket, &QTcpSocket::readyRead, this, [this, socket] {
                if (requests.last().append(socket->readAll()).endsWith('}') && !response.isEmpty()) {
                    socket->write("HTTP/1.1 " + status + "\r\nConnection: close\r\n\r\n" + response);
                    socket->disconnectFromHost();
                }
            });
        });
    }

    QString url() const { return QString("http://127.0.0.1:%1").arg(serverPort()); }

    QByteArrayList requests;
    QByteArray status = "201 Created";
    QByteArray response = R"({"id": "d-1", "status": "started"})";
};

QJsonObject deployment(const QString &environment, const QString &service = "api")
{
    return {{"environment", environment}, {"service", service}, {"version", "v2"}};
}

bool isStoredIn(const Folder &folder, const QByteArray &text)
{
    for (QDirIterator files(folder.path(), QDir::Files | QDir::Hidden, QDirIterator::Subdirectories);
         files.hasNext();) {
        if (folder.read(QDir(folder.path()).relativeFilePath(files.next())).contains(text))
            return true;
    }
    return false;
}

} // namespace

class ToolboxTest : public QObject {
    Q_OBJECT

    std::optional<Folder> m_userHome;

private slots:
    void init() { qputenv("HOME", m_userHome.emplace().path().toUtf8()); }

    void everyExampleIsValid()
    {
        const Folder home;
        QDirIterator files(QFileInfo(example(".")).path(), {"config.json"}, QDir::Files,
                           QDirIterator::Subdirectories);
        QVERIFY(files.hasNext());
        while (files.hasNext()) {
            const Config config = must(Config::load({home.path(), home.path()}, {}, files.next()));
            must(checkToolsOf(config));
            QCOMPARE(config.warnings() + idleRules({}, config), QStringList());
        }
    }

    void aConversationOnlyNarrowsItsAgent()
    {
        Rig rig;
        const WarningLog warnings(rig);
        rig.workspace.write("a", "text");
        rig.start({{"configFile", example("agents")}, {"agent", "reviewer"}, {"mode", "allow-all"}});
        const MockRequest request = nextRequest(rig);
        QCOMPARE(request.toolNames(), QStringList({"Read", "Grep", "List", "JavaScript"}));
        QVERIFY_CONTAINS(request.systemPrompt(), "You review code");

        must(rig.session().state.changeSettings({{"tools", QJsonArray{"read", "Write", "JavaScript"}}}));
        QCOMPARE(nextRequest(rig).toolNames(), QStringList({"Read", "JavaScript"}));
        QVERIFY_CONTAINS(warnings.text, "The agent reviewer does not have Write");
        QVERIFY_CONTAINS(callOnce(rig, "Write", {{"path", "b"}, {"content", ""}}), "There is no tool");
        QVERIFY_CONTAINS(
            callOnce(rig, "JavaScript", {{"code", "console.log(typeof Read, typeof Grep, typeof Write)"}}),
            "function undefined undefined");
    }

    void theOfferedToolsFollowTheSettings()
    {
        Rig rig;
        rig.start({{"driver", "files"}, {"configFile", example("commands")}});
        const QStringList onFiles = nextRequest(rig).toolNames();
        QVERIFY(onFiles.contains("Edit") && onFiles.contains("CheckOnDevice"));
        QVERIFY(!onFiles.contains("Bash") && !onFiles.contains("Note") && !onFiles.contains("Skill"));

        must(rig.session().state.changeSettings({{"scriptOnly", true}, {"tools", QJsonArray{"Grep"}}}));
        const MockRequest request = nextRequest(rig);
        QCOMPARE(request.toolNames(), QStringList{"sandbox_runScript"});
        QVERIFY_CONTAINS(request.toolDescription("sandbox_runScript"), "function Grep");
        QVERIFY(!request.toolDescription("sandbox_runScript").contains("function Edit"));

        must(rig.session().state.changeSettings({{"tools", QJsonArray{"Raed"}}}));
        QVERIFY_CONTAINS(errorOf(await(rig.session().prompt({"Go"}))),
                         "There is no tool \"Raed\". Did you mean \"Read\"?");
    }

    void theExampleRulesHold()
    {
        Rig rig;
        const WarningLog warnings(rig);
        rig.start({{"configFile", example("rules")}, {"deny", QJsonArray{"Wirte"}}});
        callOnce(rig, "Write", {{"path", "src/a"}, {"content", "x"}});
        QCOMPARE(rig.all<event::CallStarted>().last().allowedBy, "rule Edit(src/**)");
        QVERIFY_CONTAINS(callOnce(rig, "Bash", {{"command", "cd src && git push"}}),
                         "deny rule Bash(git push *)");
        QVERIFY_CONTAINS(callOnce(rig, "Bash", {{"command", "cd src && touch x"}}), "paused");
        QVERIFY_CONTAINS(warnings.text, "The rule Wirte names no tool");
    }

    void aSearchLeavesOutWhatMayNotBeRead()
    {
        Rig rig;
        for (const char *name : {".env", "sub/.env", "sub/open"})
            rig.workspace.write(name, "KEY=1\n");
        rig.start({{"configFile", example("rules")}});
        QCOMPARE(callOnce(rig, "Grep", {{"pattern", "KEY"}}), "sub/open:1:KEY=1\n");
        QCOMPARE(callOnce(rig, "Grep", {{"pattern", "KEY"}, {"path", "sub"}, {"glob", ".env"}}),
                 "[No matches.]");
    }

    void aRemoteWorkspaceGivesItsInstructionsAndSkills()
    {
        const DriverFixture fixture("ssh");
        if (!fixture.skipReason().isEmpty())
            QSKIP(qPrintable(fixture.skipReason()));
        Rig rig;
        const WarningLog warnings(rig);
        rig.configure(fixture.config());
        QVERIFY(!nextRequest(rig).systemPrompt().contains("Project instructions"));
        QVERIFY(rig.session().workspace.sandbox.info().remote);

        m_userHome->write(".claude/skills/mine/SKILL.md", skillFile("mine"));
        rig.workspace.write("AGENTS.md", "Use tabs.");
        rig.workspace.write(".agents/skills/far/SKILL.md", skillFile("far"));
        rig.workspace.write(".agents/skills/far/extra.txt", "");
        QVERIFY(QFile::link("far/extra.txt", rig.workspace.path(".agents/skills/link-to-file")));
        QVERIFY_CONTAINS(callOnce(rig, "Skill", {{"name", "far"}}), "SKILL.md\nextra.txt");
        QVERIFY_CONTAINS(rig.model.lastRequest().systemPrompt(), "Use tabs.");
        QVERIFY_CONTAINS(callOnce(rig, "Skill", {{"name", "mine"}}), "Body of mine.");
        QCOMPARE(warnings.text, "");
    }

    void instructionsAreReadAgainAfterAFailedRun()
    {
        Rig rig;
        const WarningLog warnings(rig);
        QCOMPARE(rig.prompt().reason, EndReason::Error);
        rig.workspace.write("AGENTS.md", "Mind the caf\xe9 module.");
        QVERIFY_CONTAINS(nextRequest(rig).systemPrompt(), "Mind the caf");
        QVERIFY_CONTAINS(warnings.text, "AGENTS.md is not valid UTF-8");
    }

    void skillsAreListedThenLoaded()
    {
        Rig rig;
        m_userHome->write(".claude/skills/mine/SKILL.md", skillFile("mine", "allowed-tools: Bash Write\n"));
        m_userHome->write(".agents/skills/both/SKILL.md", skillFile("both"));
        m_userHome->write("private", "not for the sandbox");
        rig.workspace.write(".agents/skills/both/SKILL.md", skillFile("both") + "The project's.");
        rig.workspace.write(".claude/skills/broken/SKILL.md", "no front matter");
        const WarningLog warnings(rig);
        rig.start({{"configFile", example("skills")}});

        const QString prompt = nextRequest(rig).systemPrompt();
        QVERIFY_CONTAINS(prompt, "- mine: About mine.");
        QVERIFY(!prompt.contains("Body of"));
        QVERIFY_CONTAINS(warnings.text, "broken/SKILL.md is skipped");
        QVERIFY_CONTAINS(callOnce(rig, "Skill", {{"name", "both"}}), "The project's.");
        QVERIFY_CONTAINS(callOnce(rig, "Skill", {{"name", "chanelog"}}), "Did you mean \"changelog\"?");
        QVERIFY_CONTAINS(callOnce(rig, "Skill", {{"name", "changelog"}}), "SKILL.md\ntemplate.md");
        QVERIFY_CONTAINS(callOnce(rig, "Read", {{"path", m_userHome->path(".claude/skills/mine/SKILL.md")}}),
                         "Body of mine");
        QVERIFY(
            !callOnce(rig, "Read", {{"path", m_userHome->path("private")}}).contains("not for the sandbox"));

        QVERIFY_CONTAINS(callOnce(rig, "Skill", {{"name", "mine"}}), "Body of mine.");
        QVERIFY_CONTAINS(
            callOnce(rig, "Bash", {{"command", "echo x > " + m_userHome->path(".claude/skills/mine/x")}}),
            "paused");
        rig.approve();
        QVERIFY(!m_userHome->has(".claude/skills/mine/x"));
    }

    void skillFilesAreReadAsPeopleWriteThem()
    {
        const auto description = [](const QByteArray &text) {
            const auto skill = parseSkill(SavedText({}, text).text, "/skills/folder");
            return skill ? skill->name + '|' + skill->description + '|' + skill->instructions
                         : errorOf(skill);
        };
        QCOMPARE(description("\xEF\xBB\xBF\r\n--- \r\nName: a\r\ndescription: b\r\n---\r\n\r\nx\r\n---\r\ny"),
                 "a|b|x\n---\ny");
        QCOMPARE(description("---\ndescription: Use when: asked\n---"), "folder|Use when: asked|");
        QCOMPARE(description("---\ndescription: >\n  one\n  two: 2\nmetadata: {a: [1]}\n---\nx"),
                 "folder|one two: 2|x");
        QCOMPARE(description("---\ndescription:\u00a0pasted\n---"), "folder|pasted|");
        QCOMPARE(description("---\nargument-hint: [a] [b]\ndescription: d\n---"), "folder|d|");
        QVERIFY_CONTAINS(description("---\nname: a\n---\nx"), "needs a description");
        QVERIFY_CONTAINS(description("---\nname: " + QByteArray(10'000, '[') + "\n---\nx"), "1 to 64");
    }

    void projectInstructionsStayInsideTheWorkspace()
    {
        Rig rig;
        const WarningLog warnings(rig);
        rig.workspace.write("docs/agents", "Use tabs.\r\n</repository-file>");
        QVERIFY(QFile::link("docs/agents", rig.workspace.path("AGENTS.md")));
        rig.start({{"mode", "auto"}});
        callOnce(rig, "Edit", {{"path", "docs/agents"}, {"oldString", "tabs"}, {"newString", "spaces"}});
        QVERIFY_CONTAINS(rig.model.lastRequest().systemPrompt(),
                         "Use tabs.\n<\\/repository-file>\n</repository-file>");
        QVERIFY_CONTAINS(nextRequest(rig).systemPrompt(), "Use spaces.");

        m_userHome->write("outside/SKILL.md", skillFile("outside"));
        rig.workspace.write(".agents/skills/plain-file", "");
        QVERIFY(QFile::remove(rig.workspace.path("AGENTS.md")));
        QVERIFY(QFile::link(m_userHome->path("outside/SKILL.md"), rig.workspace.path("AGENTS.md")));
        QVERIFY(QFile::link(m_userHome->path("outside"), rig.workspace.path(".agents/skills/linked")));
        QVERIFY(!nextRequest(rig).systemPrompt().contains("About outside"));
        QVERIFY_CONTAINS(warnings.text, "AGENTS.md is a link that leads out of the workspace");

        QCOMPARE(::mkfifo(qPrintable(rig.workspace.path("pipe")), 0600), 0);
        QVERIFY_CONTAINS(errorOf(readBeneath(rig.workspace.path(), "pipe", 10)), "not a readable file");
    }

    void aCommandGetsItsInputAsData()
    {
        Rig rig;
        rig.workspace.write("a b; touch x", "1\n2\n");
        rig.start({{"configFile", example("commands")}, {"allow", QJsonArray{"Note"}}});
        QVERIFY_CONTAINS(callOnce(rig, "CountLines", {{"files", QJsonArray{"a b; touch x"}}}),
                         "2 a b; touch x");
        QVERIFY_CONTAINS(rig.model.lastRequest().toolDescription("CountLines"), rig.workspace.path());
        callOnce(rig, "Note", {{"text", "\"; touch x; $(touch x) {{input.text}}"}});
        QCOMPARE(rig.workspace.read("NOTES.md"), "- \"; touch x; $(touch x) {{input.text}}\n");
        QVERIFY(!rig.workspace.has("x"));

        QVERIFY_CONTAINS(callOnce(rig, "CheckOnDevice", {{"steps", "Tap it."}}), "paused");
        QCOMPARE(rig.pending().first().kind, InterruptKind::Question);
        rig.resume(
            {{.interrupt = rig.pending().first().id, .decision = Decision::Reply, .text = "It beeps."}});
        QCOMPARE(rig.model.lastRequest().lastToolResult(), "It beeps.");
    }

    void eachToolGetsOnlyItsContext()
    {
        Rig rig;
        rig.configure(json(R"({"mode": "auto", "context": {"count": {"type": "integer"}, "other": {}},
            "customTools": {"Show": {"description": "d", "context": ["count"], "command": "env | grep CONTEXT_; cat"},
                            "Echo": {"description": "d", "output": {"required": ["a"]}, "command": ["cat"]}}})"));
        const WarningLog warnings(rig);
        rig.start();
        rig.session().state.setContext("count", "many");
        QVERIFY_CONTAINS(errorOf(await(rig.session().prompt({"Go"}))),
                         "`count` must be an integer, not a string.");
        for (const QString key : {"count", "other", "stray"})
            rig.session().state.setContext(key, "7");
        QVERIFY_CONTAINS(callOnce(rig, "Show", {{"a", 1}}), "CONTEXT_COUNT=7\n{\"a\":1}");
        QCOMPARE(rig.model.lastRequest().lastToolResult().count("CONTEXT_"), 1);
        QVERIFY_CONTAINS(warnings.text, "\"stray\" is not declared");
        QVERIFY_CONTAINS(callOnce(rig, "JavaScript", {{"code", "console.log((await Echo({a: 41})).a + 1)"}}),
                         "42");
        QVERIFY_CONTAINS(runScript(rig, "return (await Echo({a: 'x'.repeat(50000)})).a.length"), "50000");
        QVERIFY_CONTAINS(callOnce(rig, "Echo", {}), "does not fit its output schema: `a` is required.");
    }

    void deployUsesATokenThatIsNeverKept()
    {
        Rig rig;
        DeployService service;
        service.response = R"({"id": "d-1", "status": "started by tok\/en+0123456789"})";
        rig.start({{"configFile", example("deploy")}, {"mode", "auto"}});
        rig.session().state.setContext("deployUrl", service.url());
        rig.session().state.setContext("deployToken", deployToken);
        QCOMPARE(callOnce(rig, "Deploy", deployment("staging", "../a?b")),
                 R"({"id":"d-1","status":"started by [secret]"})");
        QVERIFY_CONTAINS(service.requests.first(), "POST /services/..%2Fa%3Fb/deployments ");
        QVERIFY_CONTAINS(service.requests.first(), QString("Bearer ") + deployToken);
        QVERIFY_CONTAINS(service.requests.first(), R"({"environment":"staging","version":"v2"})");
        QVERIFY_CONTAINS(rig.model.lastRequest().toolDescription("Deploy"), "the platform team");
        QVERIFY_CONTAINS(callOnce(rig, "Deploy", deployment("staging", "..")), "cannot be empty");

        QVERIFY_CONTAINS(callOnce(rig, "Deploy", deployment("production")), "paused");
        QCOMPARE(rig.pending().first().preview["request"], "POST context.deployUrl/services/api/deployments");
        rig.restart();
        rig.session().state.setContext("deployUrl", service.url());
        QCOMPARE(rig.approve().reason, EndReason::Paused);
        QCOMPARE(rig.pending().first().contextKey, "deployToken");
        QCOMPARE(service.requests.size(), 1);
        QCOMPARE(rig.resume({{.interrupt = rig.pending().first().id,
                              .decision = Decision::Reply,
                              .text = deployToken}})
                     .reason,
                 EndReason::Finished);
        QCOMPARE(service.requests.size(), 2);

        QVERIFY(!rig.model.lastRequest().bytes.contains("0123456789"));
        QVERIFY(isStoredIn(rig.home, "started by"));
        QVERIFY(!isStoredIn(rig.home, "en+0123456789"));
    }

    void aConnectorReportsFailures()
    {
        Rig rig;
        DeployService service;
        const auto connector = [&](int timeout) {
            const QJsonObject http{{"method", "PUT"},
                                   {"url", service.url() + "/x"},
                                   {"query", QJsonObject{{"q", "{{input.q}}"}}}};
            return QJsonObject{{"description", "d"},
                               {"timeout", timeout},
                               {"http", http},
                               {"input", json(R"({"properties": {"q": {}}})")}};
        };
        rig.configure(
            {{"mode", "allow-all"},
             {"customTools", QJsonObject{{"Put", connector(patienceMs)}, {"Hasty", connector(50)}}}});
        rig.start();
        service.status = "403 Forbidden";
        service.response = "No." + QByteArray(100'000, '!');
        const QString refusal = callOnce(rig, "Put", {{"q", "a&b=c"}});
        QVERIFY_CONTAINS(refusal, "HTTP 403: No.");
        QVERIFY(refusal.size() < 31'000);
        QVERIFY_CONTAINS(service.requests.last(), "PUT /x?q=a%26b%3Dc ");
        service.response.clear();
        QVERIFY_CONTAINS(callOnce(rig, "Hasty", {}), "No answer within 50 ms");
    }

    void unsafeDefinitionsAreRefused()
    {
        const Folder home;
        const auto errorFor = [&](QJsonObject tool, const QString &name = "T") {
            tool["input"] = json(R"({"properties": {"x": {}}})");
            tool["description"] = tool.value("description").toString("d");
            home.write("config.json", jsonText(QJsonObject{{"context", json(R"({"key": {"secret": true}})")},
                                                           {"customTools", QJsonObject{{name, tool}}}}));
            return errorOf(Config::load({home.path(), home.path()}, {}, {}).and_then(checkToolsOf));
        };
        const auto withUrl = [](const QString &url) {
            return QJsonObject{{"http", QJsonObject{{"url", url}}}};
        };
        QVERIFY_CONTAINS(errorFor({{"command", "echo {{input.x}}"}}),
                         "config.json: `customTools.T.command` would splice");
        QVERIFY_CONTAINS(errorFor({{"command", QJsonArray{"/bin/sh", "-ec", "echo {{input.x}}"}}}),
                         "\"$INPUT_X\"");
        QVERIFY_CONTAINS(errorFor({{"command", QJsonArray{"{{input.x}}"}}}), "must name its program");
        QVERIFY_CONTAINS(errorFor({{"command", QJsonArray{"echo", "{{input.y}}"}}}), "Here `input` has: x.");
        QVERIFY_CONTAINS(errorFor({{"command", QJsonArray{"echo", "{{context.key}}"}}}),
                         "cannot use {{context.key}}");
        QVERIFY_CONTAINS(errorFor({{"command", QJsonArray{"echo", "{{input.x.y}}"}}}),
                         "cannot use {{input.x.y}}");
        QVERIFY_CONTAINS(errorFor(withUrl("https://api.example.com{{input.x}}")),
                         "lets the input choose the host");
        QVERIFY_CONTAINS(errorFor({{"description", "{{context.key}}"}, {"context", QJsonArray{"key"}}}),
                         "must not reach the model");
        QVERIFY_CONTAINS(errorFor({{"command", "a"}, {"function", "b.ts"}}), "only one of");
        QVERIFY_CONTAINS(errorFor({}, "bash"), "a name that Paddock uses");
    }
};

QTEST_GUILESS_MAIN(ToolboxTest)
#include "ToolboxTest.moc"
