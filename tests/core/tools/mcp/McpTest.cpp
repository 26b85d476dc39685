#include "base/System.h"
#include "core/net/Http.h"
#include "core/tools/mcp/McpSignIn.h"
#include "tests/support/core/Calls.h"

#include <QProcess>
#include <QSignalSpy>
#include <QTcpServer>

using namespace paddock;
using namespace paddock::test;

namespace {

const QString sdkPython = qEnvironmentVariable("PADDOCK_PEERS") + "/bin/python";
const QString python = "/usr/bin/python3";

QString besideThisTest(const QString &name)
{
    return qEnvironmentVariable("PADDOCK_SOURCE_DIR") + "/tests/core/tools/mcp/" + name;
}

// A server that the test starts, as one on the network would already be running.
class Remote : public QProcess {
public:
    ~Remote() override
    {
        kill();
        waitUntil([this] { return state() == NotRunning; });
    }

    QString awaitOutput(const QByteArray &part)
    {
        waitUntil([&] { return (m_output += readAll()).contains(part); });
        return QString::fromUtf8(m_output);
    }

    QString serveWithSdk(const QString &script)
    {
        QTcpServer free;
        free.listen(QHostAddress::LocalHost);
        const QString port = QString::number(free.serverPort());
        free.close();
        setProcessChannelMode(QProcess::MergedChannels);
        start(sdkPython, {besideThisTest(script), port});
        awaitOutput("running on");
        return "http://127.0.0.1:" + port + "/mcp";
    }

private:
    QByteArray m_output;
};

// A thread with server.py as its server "s". The words of `kind` are "host" or its options.
struct McpRig : Rig {
    Remote remote;

    explicit McpRig(const QString &kind = {}, QJsonObject entry = {}, const QString &mode = "allow-all")
    {
        workspace.write("server.py", must(loadFile(besideThisTest("server.py"))));
        const QStringList arguments = QStringList{"-S", workspace.path("server.py")} + kind.split(' ');
        QJsonObject whole{{"command", python}, {"args", toJsonValue(arguments)}, {"sandbox", kind != "host"}};
        if (kind.contains("--http")) {
            remote.start(python, arguments);
            whole = {{"url", "http://127.0.0.1:" + remote.awaitOutput("\n").trimmed() + "/mcp"},
                     {"headers", QJsonObject{{"Authorization", "Bearer ${MCP_TEST_TOKEN}"}}}};
        }
        for (const QString &key : entry.keys())
            whole[key] = entry[key];
        configure({{"mcpServers", QJsonObject{{"s", whole}}}});
        start({{"mode", mode}});
    }

    QString use(const QString &tool, const QJsonObject &input = {})
    {
        return callOnce(*this, "mcp__s__" + tool, input);
    }

    QStringList offered()
    {
        model.say("Hello.");
        prompt();
        return model.lastRequest().toolNames().filter("mcp__");
    }
};

} // namespace

class McpTest : public QObject {
    Q_OBJECT

    static void addKinds(const QStringList &kinds)
    {
        QTest::addColumn<QString>("kind");
        for (const QString &kind : kinds)
            QTest::newRow(qPrintable(kind)) << kind;
    }

private slots:
    void initTestCase()
    {
        qputenv("MCP_TEST_TOKEN", "open-sesame-123");
        qputenv("UNSHARED", "leaked");
    }

    void callsTools_data()
    {
        addKinds({"sandbox", "host", "--stateless", "--http", "--http --json", "--http --stateless"});
    }
    void callsTools()
    {
        QFETCH(QString, kind);
        McpRig rig(kind);
        QCOMPARE(rig.use("echo", {{"text", "é\n😀"}}), "é\n😀");
        QCOMPARE(rig.use("fail"), "no such thing");
        QVERIFY(!rig.all<event::ToolResult>().last().ok);
        QVERIFY_CONTAINS(
            runScript(rig, "return (await mcp__s__add({ a: 2, b: 3 })).sum + await mcp__s__echo()"), "5ok");
        const QString seen = rig.use("seen");
        QCOMPARE(seen.count("list"), 1);
        QCOMPARE(seen.contains("notifications/initialized"), !kind.contains("stateless"));
        QCOMPARE(seen.contains("=?base64?w6kK8J+YgA==?="), kind == "--http --stateless");
    }

    void boundsAndConvertsContent()
    {
        McpRig rig;
        QVERIFY_CONTAINS(rig.use("flood"), "[970000 more characters were left out]");
        rig.use("image");
        const event::ToolResult result = rig.all<event::ToolResult>().last();
        QCOMPARE(result.output, "[Image 1]\n[Left out: audio/wav of 3 bytes]");
        QVERIFY(result.images.value(0).bytes.startsWith("\x89PNG"));
    }

    void aRepeatedCursorEndsThePaging() { QCOMPARE(McpRig("--paged").offered().size(), 48); }

    void followsChangesAndAnswersPings_data() { addKinds({"sandbox", "--http"}); }
    void followsChangesAndAnswersPings()
    {
        QFETCH(QString, kind);
        McpRig rig(kind);
        QCOMPARE(rig.use("ping"), "ok");
        rig.use("grow");
        const QString added = rig.model.lastRequest().toolNames().filter("mcp__s__new_tool_").value(0);
        QCOMPARE(callOnce(rig, added), "ok");
    }

    void cancellingTellsTheServer_data() { addKinds({"sandbox", "--http"}); }
    void cancellingTellsTheServer()
    {
        QFETCH(QString, kind);
        McpRig rig(kind);
        rig.model.call("mcp__s__hang", "{}");
        const QSignalSpy progress(&rig.engine().notifier(), &Notifier::outputStreamed);
        auto run = rig.session().prompt({"Go"});
        waitUntil([&] { return !progress.isEmpty(); });
        QCOMPARE(progress.first().last().toByteArray(), "hanging\n");
        must(rig.session().cancel());
        QCOMPARE(must(std::move(run)).reason, EndReason::Cancelled);
        waitUntil([&] { return rig.use("seen").contains("notifications/cancelled"); });
    }

    void aCallTimesOut()
    {
        QVERIFY_CONTAINS(McpRig({}, {{"callSeconds", 0.2}}).use("hang"),
                         "did not answer tools/call within 0.2 s");
    }

    void aServerThatDiesIsStartedAgain()
    {
        McpRig rig;
        const QString result = rig.use("die");
        QVERIFY_CONTAINS(result, "status 7");
        QVERIFY_CONTAINS(result, "out of cheese");
        QVERIFY(!rig.use("seen").contains("die"));
        QVERIFY_CONTAINS(runScript(rig, "await mcp__s__die().catch(() => {});"
                                        "return await Promise.all([mcp__s__echo(), mcp__s__echo()])"),
                         R"(["ok","ok"])");
    }

    void httpSessionsAreRenewedResumedAndEnded()
    {
        McpRig rig("--http");
        rig.use("forget");
        QCOMPARE(rig.use("echo"), "ok");
        QCOMPARE(rig.use("hangup", {{"text", "later"}}), "later");
        const QString seen = rig.use("seen");
        QCOMPARE(seen.count("initialized"), 2);
        QCOMPARE(seen.count("echo"), 1);
        rig.restart();
        rig.remote.awaitOutput("deleted");
    }

    void aSessionThatIsRefusedAsABadRequestIsRenewedForTheNextCall()
    {
        McpRig rig("--http --forgets-with-400");
        rig.use("forget");
        QVERIFY_CONTAINS(rig.use("echo"), "status 400");
        QCOMPARE(rig.use("echo"), "ok");
    }

    void aServerThatCannotStartIsReportedOnce_data()
    {
        QTest::addColumn<QString>("kind");
        QTest::addColumn<QJsonObject>("entry");
        QTest::addColumn<QString>("cause");
        QTest::newRow("missing") << "" << json(R"({"command": "no-such-server"})") << "\"sandbox\": false";
        QTest::newRow("silent") << ""
                                << json(R"({"command": "sleep", "args": ["600"], "startupSeconds": 0.2})")
                                << "did not answer initialize";
        QTest::newRow("variable") << "" << json(R"({"env": {"A": "${NEVER_SET}"}})") << "${NEVER_SET}";
        QTest::newRow("both") << "" << json(R"({"url": "unused"})") << "either `command` or `url`";
        QTest::newRow("unauthorised") << "--http" << json(R"({"headers": {}})") << "sign in";
    }

    void aServerThatCannotStartIsReportedOnce()
    {
        QFETCH(QString, kind);
        QFETCH(QJsonObject, entry);
        QFETCH(QString, cause);
        McpRig rig(kind, entry);
        QCOMPARE(rig.offered() + rig.offered(), QStringList());
        // A sign-in is offered with each prompt.
        QCOMPARE(rig.all<event::Notice>().size(), cause == "sign in" ? 2 : 1);
        QVERIFY_CONTAINS(rig.all<event::Notice>().first().text, cause);
    }

    void runsInTheSandboxUnlessToldOtherwise()
    {
        const QJsonObject entry = json(R"({"env": {"API_TOKEN": "${MCP_TEST_TOKEN}"}})");
        const Folder outside;
        McpRig inside({}, entry, "auto");
        QCOMPARE(inside.use("place", {{"text", outside.path()}}), "False [secret] None");

        McpRig host("host", entry, "auto");
        QCOMPARE(host.use("place", {{"text", outside.path()}}), "(paused)");
        host.approve();
        QCOMPARE(host.model.lastRequest().lastToolResult(), "True [secret] None");
    }

    void readOnlyHintsCountOnlyWhenTrusted()
    {
        QCOMPARE(McpRig({}, {}, "ask").use("echo"), "(paused)");
        QCOMPARE(McpRig({}, {{"trustReadOnlyHints", true}}, "ask").use("echo"), "ok");
    }

    void closingThreadsLeavesNothingBehind()
    {
        const QString wrapper = "sleep 600 >/dev/null & " + python + " -S server.py; true";
        const auto count = [] {
            return QDir("/proc/self/fd").entryList(QDir::AllEntries | QDir::System).size();
        };
        for (const char *kind : {"sandbox", "host"}) {
            McpRig rig(kind, {{"command", "sh"}, {"args", QJsonArray{"-c", wrapper}}});
            qsizetype descriptors = 0;
            for (int thread = 0; thread <= 25; ++thread) {
                rig.start();
                QVERIFY(!rig.offered().isEmpty());
                const QList<qint64> processes = descendantsNamed({});
                QVERIFY(!descendantsNamed("server.py").isEmpty());
                await(rig.engine().closeSession(rig.threadId()));
                for (const qint64 process : processes)
                    waitUntil([&] {
                        return loadFile(QString("/proc/%1/cmdline").arg(process)).value_or("").isEmpty();
                    });
                descriptors = thread == 0 ? count() : descriptors;
            }
            QTRY_VERIFY_WITH_TIMEOUT(count() <= descriptors, patienceMs);
        }
    }

    void talksToTheOfficialSdk_data() { addKinds({"stdio", "http"}); }
    void talksToTheOfficialSdk()
    {
        QFETCH(QString, kind);
        if (!QFile::exists(sdkPython))
            QSKIP("`./dev peers` installs the official SDK.");
        QJsonObject entry{{"command", sdkPython},
                          {"args", QJsonArray{besideThisTest("sdk_server.py")}},
                          {"sandbox", false}};
        Remote remote;
        if (kind == "http")
            entry = {{"url", remote.serveWithSdk("sdk_server.py")}};
        Rig rig;
        rig.configure({{"mcpServers", QJsonObject{{"sdk", entry}}}});
        rig.start({{"mode", "allow-all"}});
        QCOMPARE(callOnce(rig, "mcp__sdk__add", {{"a", 2}, {"b", 3}}), "5");
        QVERIFY_CONTAINS(runScript(rig, "return await mcp__sdk__add({ a: 4, b: 5 })"), R"({"result":9})");
        callOnce(rig, "mcp__sdk__picture");
        QCOMPARE(rig.all<event::ToolResult>().last().images.size(), 1);
        QCOMPARE(callOnce(rig, "mcp__sdk__grow"), "grown");
        waitUntil([&] { return callOnce(rig, "mcp__sdk__sprout") == "new"; });
    }

    void usesAllThatAServerSays()
    {
        McpRig rig;
        QCOMPARE(rig.use("both"), "Two rows.\n{\"rows\":[1,2]}");
        QCOMPARE(rig.use("later"), "after xx");
        QVERIFY_CONTAINS(rig.model.lastRequest().systemPrompt(), "Echo before you add.");
    }

    void signsInToTheOfficialSdksServer()
    {
        if (!QFile::exists(sdkPython))
            QSKIP("`./dev peers` installs the official SDK.");
        qputenv("DBUS_SESSION_BUS_ADDRESS", "disabled:");
        Remote remote;
        const QString url = remote.serveWithSdk("sdk_oauth_server.py");
        Rig rig;
        rig.configure({{"mcpServers", QJsonObject{{"sdk", QJsonObject{{"url", url}}}}}});
        rig.start({{"mode", "allow-all"}});
        QVERIFY_CONTAINS(callOnce(rig, "mcp__sdk__token"), "There is no tool");
        QCOMPARE(rig.all<event::Notice>().last().signIn.value_or(QString()), "sdk");

        // The browser: it comes back with the code, after this change to its address.
        const auto signIn = [&](const QString &from, const QString &to) {
            QUrl page;
            auto signing = mcp::signIn({.url = url}, [&](const QUrl &shown) { page = shown; }, {});
            waitUntil([&] { return !page.isEmpty() || signing.isReady(); });
            if (signing.isReady())
                return await(std::move(signing));
            QString back =
                must(sendHttp({.method = "GET", .url = page, .followsRedirects = false})).header("Location");
            const int stranger =
                must(sendHttp({.method = "GET", .url = QString(back).replace("state=", "state=x")})).status;
            must(sendHttp({.method = "GET", .url = back.replace(from, to)}));
            return stranger == 404 ? await(std::move(signing)) : fail("A wrong state was taken.");
        };
        QVERIFY_CONTAINS(errorOf(signIn("iss=", "iss=x")), "another authorization server");
        QVERIFY_CONTAINS(must(signIn("iss=", "iss=")), "only until Paddock quits");
        QCOMPARE(callOnce(rig, "mcp__sdk__token"), "It is [secret]");
        QVERIFY_CONTAINS(rig.model.lastRequest().systemPrompt(), "Count in threes.");
        for (int round = 0; round < 2; ++round)
            QCOMPARE(callOnce(rig, "mcp__sdk__expire"), "expired");
        QCOMPARE(callOnce(rig, "mcp__sdk__token"), "It is [secret]");
        callOnce(rig, "mcp__sdk__expire", {{"everything", true}});
        QVERIFY_CONTAINS(callOnce(rig, "mcp__sdk__token") + rig.all<event::Notice>().last().text, "sign in");
    }
};

QTEST_GUILESS_MAIN(McpTest)
#include "McpTest.moc"
