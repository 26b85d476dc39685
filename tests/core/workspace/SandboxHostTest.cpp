#include "core/workspace/SandboxHost.h"

#include "core/workspace/HostAccount.h"
#include "sandbox/client/Sandbox.h"
#include "tests/support/core/Rig.h"
#include "tests/support/sandbox/EchoServer.h"
#include "tests/support/sandbox/PackageServer.h"
#include "tests/support/sandbox/TemporaryVariable.h"

#include <QDirIterator>
#include <QSignalSpy>

using namespace paddock;
using namespace paddock::test;

namespace {

void queueCommand(Rig &rig, const QString &command)
{
    rig.model.call("Bash", QJsonObject{{"command", command}});
}

QString agentRuns(Rig &rig, const QString &command)
{
    queueCommand(rig, command);
    rig.model.say("Done.");
    rig.prompt();
    return rig.all<event::ToolResult>().last().output;
}

// The sandbox keeps its own loopback away from the proxy, unless told otherwise.
QString fetch(const EchoServer &server, const QString &options = {})
{
    return QString("curl -sS --noproxy '' %1 http://%2/").arg(options, server.hostAndPort());
}

} // namespace

class SandboxHostTest : public QObject {
    Q_OBJECT

private slots:
    void oneSandboxServesUntilItsGrantsChange()
    {
        Rig rig;
        const Folder extra;
        extra.write("a", "granted");
        rig.start({{"mode", "auto"}});
        SandboxHost &host = rig.session().workspace.sandbox;
        const QSignalSpy changes(&rig.engine().notifier(), &Notifier::sandboxChanged);
        const QSignalSpy warnings(&rig.engine().notifier(), &Notifier::warned);
        auto first = host.acquire();
        QCOMPARE(must(host.acquire()), must(std::move(first)));
        QVERIFY(!changes.isEmpty());
        QVERIFY(
            !agentRuns(rig, "echo kept > ~/cache; sleep 600 & cat " + extra.path("a")).contains("granted"));

        const QString run = host.runId();
        const QString fingerprint = host.fingerprint();
        must(rig.session().state.changeSettings({{"allowHosts", QJsonArray{"a.test"}}, {"maxSteps", 9}}));
        QVERIFY(!host.isOutdated() && host.fingerprint() == fingerprint);
        must(rig.session().state.changeSettings({{"mounts", toJsonValue(QList<Mount>{{extra.path()}})}}));
        QVERIFY(host.isOutdated() && host.fingerprint() != fingerprint);
        QCOMPARE(must(host.browse())->runId(), run);

        const QString output =
            agentRuns(rig, "cat ~/cache " + extra.path("a") + "; touch " + extra.path("b"));
        QVERIFY_CONTAINS(output, "kept\ngranted");
        QVERIFY_CONTAINS(output, "Read-only");
        QVERIFY(host.runId() != run);
        QVERIFY_CONTAINS(warnings.value(0).value(1).toString(), "background processes");
    }

    void aCredentialIsGivenOnlyWhenGrantedAndNeverStored()
    {
        Rig rig;
        const Folder secrets;
        secrets.write("token", "\xef\xbb\xbf"
                               "file-token-1234\r\n");
        const TemporaryVariable tokenVariable("HOST_TOKEN", "variable-token-1234");
        rig.configure(
            {{"credentials",
              QJsonObject{{"a", QJsonObject{{"variable", "A"}, {"fromVariable", "HOST_TOKEN"}}},
                          {"b", QJsonObject{{"variable", "B"}, {"fromFile", secrets.path("token")}}},
                          {"unset", QJsonObject{{"variable", "NO_SUCH_TOKEN"}}}}}});
        rig.start({{"mode", "auto"}});
        const QSignalSpy warnings(&rig.engine().notifier(), &Notifier::warned);
        const QString show = "echo ${#A} ${#B} $A $B $HOST_TOKEN";
        QVERIFY(agentRuns(rig, show).startsWith("0 0\n"));
        must(rig.session().state.changeSettings({{"credentials", QJsonArray{"a", "b", "unset"}}}));
        QVERIFY(agentRuns(rig, show).startsWith("19 15 "));
        QVERIFY_CONTAINS(warnings.value(0).value(1).toString(), "NO_SUCH_TOKEN is not set");
        QVERIFY(!rig.model.lastRequest().bytes.contains("token-1234"));
        for (QDirIterator files(rig.home.path(), QDir::Files, QDirIterator::Subdirectories); files.hasNext();)
            QVERIFY(
                !rig.home.read(QDir(rig.home.path()).relativeFilePath(files.next())).contains("token-1234"));
        QVERIFY(rig.session().workspace.sandbox.throwAwaySpec().environment.isEmpty());
    }

    void credentialsStayHiddenUnderAnotherName()
    {
        const Folder account;
        account.write(".cargo/credentials.toml", "registry-token");
        QFile::link(account.path(".cargo"), account.path("alias"));
        QCOMPARE(credentialFilesIn({{account.path("alias")}}, {account.path()}),
                 QStringList(account.path(".cargo/credentials.toml")));
    }

    void aRootlessDockerRunsAsItsRoot()
    {
        const Folder bin;
        bin.write(
            "docker",
            "#!/bin/sh\ncase $1 in info) echo '[name=seccomp name=rootless]';; image) echo $(uname -m) id;;\n"
            "create) echo \"$*\" >&2; exit 1;; esac\n");
        QFile::setPermissions(bin.path("docker"), QFile::ReadOwner | QFile::ExeOwner);
        Rig rig;
        rig.configure({{"drivers", QJsonObject{{"container", QJsonObject{{"engine", bin.path("docker")},
                                                                         {"image", "any"}}}}}});
        rig.start({{"driver", "container"}});
        QVERIFY_CONTAINS(errorOf(await(rig.session().workspace.sandbox.acquire())), "--user=0:0");
    }

    void paddocksOwnDataStaysHiddenInAGrantedFolder()
    {
        const Folder parent;
        const Folder links;
        QFile::link(parent.path(), links.path("alias"));
        const Paths paths{links.path("alias/data"), links.path("alias/data")};
        parent.write("seen", "");
        const auto engine = must(Engine::open(paths));
        const QJsonObject options{{"scope", "thread"},
                                  {"mounts", toJsonValue(QList<Mount>{{parent.path()}})}};
        const auto session = must(engine->session(must(engine->createThread(options)).id));
        const ProcessOutput listed = must(must(session->workspace.sandbox.acquire())
                                              ->run({.shellText = "touch mine && find " + parent.path() +
                                                                  " -type f -printf '%f\\n' | sort"}));
        await(engine->shutDown());
        QCOMPARE(listed.out, "mine\nseen\n");
    }

    void onlyAllowedHostsAreReached()
    {
        Rig rig;
        const EchoServer server;
        rig.start({{"mode", "auto"}, {"network", "ask"}, {"allowHosts", QJsonArray{server.hostAndPort()}}});
        QCOMPARE(agentRuns(rig, fetch(server) + "; " + fetch(server, "--proxytunnel")).count("served"), 2);
        const auto requests = rig.all<event::NetworkRequest>();
        QCOMPARE(requests.size(), 2);
        QVERIFY(requests[0].allowed && requests[0].port == server.port());
        QCOMPARE(requests[0].key, rig.all<event::ToolResult>().last().key);

        must(rig.session().state.changeSettings({{"network", "off"}}));
        QVERIFY(!agentRuns(rig, fetch(server)).contains("served"));
        QCOMPARE(server.connections(), 2);
    }

    void aDeniedDomainOutweighsAnAllowedHost()
    {
        Rig rig;
        const EchoServer server;
        const QString rule = "WebFetch(domain:" + server.hostAndPort().section(':', 0, 0) + ')';
        rig.start({{"mode", "auto"},
                   {"network", "ask"},
                   {"allowHosts", QJsonArray{server.hostAndPort()}},
                   {"deny", QJsonArray{rule}}});
        QVERIFY_CONTAINS(agentRuns(rig, fetch(server)), rule);
        QCOMPARE(server.connections(), 0);
    }

    void packageManagersWorkThroughTheProxy_data()
    {
        QTest::addColumn<QString>("command");
        QTest::addColumn<QString>("scheme");
        const QMap<QString, QString> commands{
            {"git", "GIT_SSL_CAINFO=$CA git clone -q $URL/demo.git got && cat got/word"},
            {"pip",
             "PIP_CONFIG_FILE=/dev/null pip install -q --disable-pip-version-check --retries 0 --cert $CA "
             "--trusted-host 127.0.0.2:$PLAIN_PORT --index-url $URL/simple --target got demo && cat "
             "got/word"},
            {"npm", "npm install --no-audit --no-update-notifier --fetch-retries 0 --cafile $CA --prefix . "
                    "--registry $URL/npm-$SCHEME/ demo && cat node_modules/demo/word"}};
        for (const auto &[tool, command] : commands.asKeyValueRange()) {
            for (const char *scheme : {"http", "https"})
                QTest::addRow("%s over %s", qPrintable(tool), scheme) << command << scheme;
        }
    }

    void packageManagersWorkThroughTheProxy()
    {
        QFETCH(QString, command);
        QFETCH(QString, scheme);
        Rig rig;
        const PackageServer server;
        rig.workspace.write("ca.pem", server.certificate());
        rig.start({{"network", "ask"}, {"allowHosts", QJsonArray{server.hostAndPort(scheme)}}});
        const ProcessOutput output =
            must(must(rig.session().workspace.sandbox.acquire())
                     ->run({.shellText = command,
                            .environment = {{"URL", scheme + "://" + server.hostAndPort(scheme)},
                                            {"SCHEME", scheme},
                                            {"PLAIN_PORT", server.hostAndPort("http").section(':', 1)},
                                            {"CA", rig.workspace.path("ca.pem")}}}));
        if (output.err.contains("command not found"))
            QSKIP(output.err.constData());
        QVERIFY_CONTAINS(output.out + output.err, "delivered");
        const auto requests = rig.all<event::NetworkRequest>();
        QVERIFY(!requests.isEmpty() && std::ranges::all_of(requests, &event::NetworkRequest::allowed));
    }

    void aPersonAnswersOnceAlwaysOrNo()
    {
        Rig rig;
        const EchoServer server;
        rig.start({{"mode", "auto"}, {"network", "ask"}});
        rig.engine().notifier().isAttended = true;
        const auto answering = [&](Decision decision, bool always) {
            queueCommand(rig, fetch(server) + " & " + fetch(server) + "; wait; " + fetch(server));
            rig.model.say("Done.");
            auto run = rig.session().prompt({"Go"});
            waitUntil([&] { return !rig.pending().isEmpty(); });
            rig.resume({{rig.pending().first().id, decision, {}, "Not today.", always}});
            must(std::move(run));
            return rig.all<event::ToolResult>().last().output;
        };
        QVERIFY_CONTAINS(answering(Decision::Deny, false), "Not today.");
        QCOMPARE(server.connections(), 0);
        QCOMPARE(answering(Decision::Approve, false).count("served"), 3);
        QCOMPARE(answering(Decision::Approve, true).count("served"), 3);
        QVERIFY_CONTAINS(agentRuns(rig, fetch(server)), "served");

        const auto interrupts = rig.all<event::Interrupt>();
        QCOMPARE(interrupts.size(), 3);
        QCOMPARE(interrupts[0].kind, InterruptKind::Network);
        QCOMPARE(interrupts[0].input, QJsonObject({{"host", "127.0.0.1"}, {"port", server.port()}}));
        QVERIFY(!rig.all<event::NetworkRequest>().first().allowed);
    }

    void withNobodyThereTheRunPausesAndTheRetryPasses()
    {
        Rig rig;
        const EchoServer server;
        rig.start({{"mode", "allow-all"}, {"network", "ask"}});
        queueCommand(rig, fetch(server));
        QCOMPARE(rig.prompt().reason, EndReason::Paused);
        QCOMPARE(server.connections(), 0);

        rig.restart();
        queueCommand(rig, fetch(server));
        rig.model.say("Done.");
        QCOMPARE(rig.approve().reason, EndReason::Finished);
        QVERIFY_CONTAINS(rig.model.lastRequest().lastToolResult(), "served");
    }
};

QTEST_GUILESS_MAIN(SandboxHostTest)
#include "SandboxHostTest.moc"
