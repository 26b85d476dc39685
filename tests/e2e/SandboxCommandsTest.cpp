#include "base/System.h"
#include "tests/support/core/Cli.h"
#include "tests/support/sandbox/EchoServer.h"

using namespace paddock;
using namespace paddock::test;

namespace {

QJsonObject checkNamed(const CliResult &result, const QString &name)
{
    for (const QJsonObject &check : result.lines("check")) {
        if (check["name"] == name)
            return check;
    }
    return {};
}

// A shell line that runs the real program as $0, for what needs pipes.
CliResult inShell(const Cli &cli, const QString &line)
{
    QProcess shell;
    shell.setProcessEnvironment(cli.environment);
    shell.setWorkingDirectory(cli.workspace.path());
    shell.start("bash", {"-o", "pipefail", "-c", line, programPath("paddock")});
    return Cli::finish(shell);
}

} // namespace

class SandboxCommandsTest : public QObject {
    Q_OBJECT

private slots:
    void execPassesStreamsAndStatusOn()
    {
        Cli cli;
        cli.environment.insert("HOST_ONLY", "leaked");
        cli.environment.insert("LC_ALL", "C");
        const CliResult result =
            cli({"exec", "--", "printf 'a\\377'$HOST_ONLY; echo b >&2; cat; touch made; exit 7"});
        QCOMPARE(result.out, "a\xff");
        QCOMPARE(result.err, "b\n");
        QCOMPARE(result.status, 7);
        QVERIFY(cli.workspace.has("made"));
        QCOMPARE(cli({"exec", "--", "printf", "%s.", "a b", "$c", ""}).out, "a b.$c..");
        QVERIFY(cli({"threads", "--json"}).lines().isEmpty());

        const CliResult lines =
            cli({"exec", "--json", "--", "printf '\\342'; sleep 0.05; printf '\\200\\224'; exit 3"});
        QCOMPARE(lines.lines("output").value(0)["text"], "—");
        QCOMPARE(lines.lines("end").value(0)["exitCode"], 3);
    }

    void execSitsInAPipeline()
    {
        const Cli cli;
        QCOMPARE(inShell(cli, "head -c 30000000 /dev/zero | $0 exec -- cat | wc -c").out, "30000000\n");
        const CliResult cut = inShell(cli, "$0 exec -- yes | head -1");
        QCOMPARE(cut.out, "y\n");
        QCOMPARE(cut.status, 141);
        QCOMPARE(inShell(cli, "yes | $0 exec -- head -1").out, "y\n");
        QCOMPARE(inShell(cli, "$0 exec -- 'cat; echo closed' <&-").out, "closed\n");
    }

    void execEndsOnTimeoutAndSignal()
    {
        const Cli cli;
        const CliResult late = cli({"exec", "--timeout", "50", "--", "sleep 600"});
        QCOMPARE(late.status, 124);
        QVERIFY_CONTAINS(late.err.toLower(), "time");
        const auto running = cli.start({"exec", "--", "touch up; sleep 600"});
        waitUntil([&] { return cli.workspace.has("up"); });
        running->terminate();
        QCOMPARE(Cli::finish(*running).status, 130);
        QCOMPARE(cli({"exec", "--timeout", "soon", "--", "true"}).status, 2);
        QCOMPARE(cli({"exec", "--", " "}).status, 2);
        QCOMPARE(cli({"exec", "--driver", "files", "--", "true"}).status, 2);
    }

    void execReachesOnlyAllowedHosts()
    {
        const Cli cli;
        const EchoServer server;
        const QString fetch = "curl -fsS --noproxy '' " + server.hostAndPort();
        const CliResult refused = cli({"exec", "--network", "ask", "--", fetch});
        QVERIFY_CONTAINS(refused.err, "--allow-host " + server.hostAndPort());
        QCOMPARE(server.connections(), 0);
        QVERIFY_CONTAINS(
            cli({"exec", "--network", "ask", "--allow-host", server.hostAndPort(), "--", fetch}).out,
            "served");
        QVERIFY(cli({"threads", "--json"}).lines().isEmpty());
    }

    void doctorTriesWhatARunNeeds()
    {
        Cli cli;
        const Folder account;
        account.write(".pyenv/shims/python", "");
        cli.environment.insert("HOME", account.path());
        cli.environment.insert("PATH", account.path(".pyenv/shims:") + qEnvironmentVariable("PATH"));
        cli.home.write("config.json", jsonText(QJsonObject{{"model", cli.model.choice()}}));
        const CliResult healthy = cli({"doctor", "--json"});
        for (const char *name : {"data folder", "configuration", "ripgrep", "esbuild", "driver bwrap",
                                 "driver local", "driver files", "model"})
            QVERIFY2(checkNamed(healthy, name)["status"] == "ok", healthy.out);
        QCOMPARE(checkNamed(healthy, "driver ssh")["status"], "skipped");
        QVERIFY_CONTAINS(checkNamed(healthy, "toolchain")["message"].toString(),
                         "shown read-only: " + account.path(".pyenv"));
        QCOMPARE(healthy.status, 0);
    }

    void doctorSaysWhatIsBroken()
    {
        Cli cli;
        cli.home.write("config.json", "{");
        const Folder noPrograms;
        cli.environment.insert("PATH", noPrograms.path());
        const CliResult broken = cli({"doctor", "--json"});
        for (const char *name : {"configuration", "ripgrep", "driver bwrap"})
            QVERIFY2(checkNamed(broken, name)["status"] == "failed", broken.out);
        QVERIFY_CONTAINS(checkNamed(broken, "driver bwrap")["message"].toString(), "bubblewrap");
        QCOMPARE(broken.status, 1);
    }
};

QTEST_GUILESS_MAIN(SandboxCommandsTest)
#include "SandboxCommandsTest.moc"
