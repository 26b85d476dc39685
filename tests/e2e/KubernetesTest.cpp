#include "sandbox/client/Sandbox.h"
#include "sandbox/drivers/Pod.h"
#include "tests/support/core/Cli.h"
#include "tests/support/sandbox/DriverFixture.h"
#include "tests/support/sandbox/FolderDump.h"
#include "tests/support/sandbox/TemporaryVariable.h"

#include <QRandomGenerator>
#include <QTest>

using namespace paddock;
using namespace paddock::test;

namespace {

MockReply runs(const QString &command)
{
    return {.calls = {{"Bash", QJsonObject{{"command", command}}}}};
}

} // namespace

// The driver on a real cluster, beyond the contract that all drivers share.
class KubernetesTest : public QObject {
    Q_OBJECT

    DriverFixture m_cluster{"kubernetes"};

    QStringList pods() const
    {
        return m_cluster.onCluster("kubectl get pods --output=name").split('\n', Qt::SkipEmptyParts);
    }
    void configure(const Cli &cli, const QJsonObject &more = {}) const
    {
        QJsonObject options = m_cluster.options();
        for (const QString &key : more.keys())
            options[key] = more[key];
        cli.home.write("config.json",
                       jsonText(QJsonObject{{"driver", "kubernetes"},
                                            {"drivers", QJsonObject{{"kubernetes", options}}}}));
    }
    std::shared_ptr<Sandbox> sandboxOn(const Folder &workspace, Network network = Network::On) const
    {
        SandboxSpec spec = m_cluster.spec(workspace.path());
        spec.network = network;
        spec.unreadable = {workspace.path("denied")};
        spec.limits.memoryBytes = 256 << 20;
        return Sandbox::create(spec);
    }

private slots:
    void init()
    {
        if (!m_cluster.skipReason().isEmpty())
            QSKIP(qPrintable(m_cluster.skipReason()));
    }
    void cleanup()
    {
        if (m_cluster.skipReason().isEmpty())
            QCOMPARE(pods(), QStringList());
    }

    void bothCopiesFollowRandomChanges()
    {
        const Folder workspace;
        workspace.write("large", QByteArray(5'000'000, 'x'));
        const auto sandbox = sandboxOn(workspace);
        const QString listing = "{ find . -mindepth 1 -exec stat -c '%n %A' {} +; find . -type f -exec "
                                "md5sum {} +; find . -type l -exec readlink {} ';'; } | LC_ALL=C sort";
        const QStringList changes{"rm -rf %1; echo %3 > %1",
                                  "rm -rf %1; mkdir -p %1/%2; echo %3 > %1/%2/f",
                                  "rm -rf %1; ln -s nowhere%3 %1",
                                  "rm -rf %1",
                                  "[ -L %1 ] || chmod 750 %1",
                                  "[ %1 = %2 ] || { rm -rf %2; mv %1 %2; }",
                                  "[ ! -f %1 ] || echo %3 > %1",
                                  "rm -rf %1; cp large %1",
                                  "mv %1 t; mkdir -p %1/n; mv t %1/n/%2",
                                  "mv %1/%2 t; rm -rf %2; mv t %2",
                                  "mkdir -p d%3/e; mv %1 d%3/e"};
        QRandomGenerator random(18);
        for (int round = 0; round < 90; ++round) {
            const auto name = [&] { return QString(QChar('a' + random.bounded(3))); };
            QString change = changes[random.bounded(changes.size())];
            change = "umask 022; { " +
                     change.replace("%1", name())
                         .replace("%2", name())
                         .replace("%3", QString::number(10 + round)) +
                     "; } 2>/dev/null || true";
            random.bounded(2) ? runShell(workspace.path(), change) : inside(sandbox, change).out;
            QCOMPARE(inside(sandbox, listing).out, runShell(workspace.path(), listing));
        }
        await(sandbox->stop());
    }

    void thePodGetsNoMoreAndBringsHomeNoMoreThanACommandHere()
    {
        const Folder workspace;
        workspace.write("denied", "secret");
        workspace.write("both", "old\n");
        workspace.write("target/CACHEDIR.TAG", "");
        runShell(workspace.path(), "git init -q");
        const auto sandbox = sandboxOn(workspace);
        QCOMPARE(inside(sandbox, "id -u; ls . /var/run/secrets 2>/dev/null").out, "1000\n.:\nboth\n");

        inside(sandbox, "echo evil | tee .git/hooks/pre-commit .envrc denied kept; printf "
                        "'[core]\\nfsmonitor=evil\\n' >> .git/config");
        QCOMPARE(runShell(workspace.path(), "grep -rl evil ."), "./kept\n");
        const wire::Held held = must(sandbox->takeHeld());
        QCOMPARE(runShell(workspace.path(), "ls -A; cat denied"), ".git\nboth\ndenied\nkept\ntarget\nsecret");
        QCOMPARE(inside(sandbox, "cat .envrc").out, "");
        must(sandbox->release(held));
        QCOMPARE(inside(sandbox, "cat .envrc").out, "evil\n");

        QByteArray said;
        const auto command =
            must(sandbox->spawn({.shellText = "echo pod > both; read x", .keepInputOpen = true},
                                [&](OutputStream, const QByteArray &bytes) { said += bytes; }));
        workspace.write("both", "mine\n");
        command->write("\n");
        await(command->finished());
        QCOMPARE(workspace.read("both") + workspace.read("both.yours"), "pod\nmine\n");
        QVERIFY_CONTAINS(said, "both.yours");
        QVERIFY_CONTAINS(inside(sandbox, "tail /dev/zero").end.explanation, "memory limit");
        await(sandbox->stop());
    }

    void whatThePodCannotSeeSurvivesItsChanges()
    {
        const Folder workspace;
        for (const char *path :
             {"app/main.c", "app/.envrc", "app/target/CACHEDIR.TAG", "old/target/CACHEDIR.TAG",
              ".venv/CACHEDIR.TAG", ".venv/python", "locked/file"})
            workspace.write(path, "mine\n");
        const auto sandbox = sandboxOn(workspace);
        inside(sandbox, "mv app service; echo more >> service/main.c; rm -r old; mkdir .venv; echo pod > "
                        ".venv/python; chmod 555 locked");
        QCOMPARE(workspace.read("service/main.c"), "mine\nmore\n");
        for (const char *path : {"service/target/CACHEDIR.TAG", "old/target/CACHEDIR.TAG", ".venv/python"})
            QCOMPARE(workspace.read(path), "mine\n");
        QVERIFY(!workspace.has("app/main.c"));
        runShell(workspace.path(), "rm locked/file");
        QCOMPARE(inside(sandbox, "ls locked").out, "");
        QVERIFY(!workspace.has("locked/file"));

        // A repository that the user makes meanwhile is guarded, and stays where it is.
        runShell(workspace.path(), "git init -q; git config core.hooksPath hooks; git add service/main.c");
        inside(sandbox, "mkdir hooks; echo evil > hooks/pre-commit; rm service/.envrc");
        QCOMPARE(runShell(workspace.path(), "grep -rl evil . || true"), "");
        inside(sandbox, "mv .git elsewhere");
        QCOMPARE(runShell(workspace.path(), "git --git-dir=$(ls -d .git elsewhere 2>/dev/null) ls-files"),
                 "service/main.c\n");
        await(sandbox->stop());
    }

    void onlyStagingCountsAsAChangeOfGitsIndex()
    {
        const Folder workspace;
        const auto here = [&](const QString &command) { return runShell(workspace.path(), command); };
        here("git init -q; touch a b c; git add a; cp .git/index before; git add b; mv .git/index after; "
             "cp before .git/index");
        const auto sandbox = sandboxOn(workspace);
        const auto during = [&](const QString &theirs, const QString &mine) {
            const auto command =
                must(sandbox->spawn({.shellText = "read x; " + theirs, .keepInputOpen = true}, {}));
            here(mine);
            command->write("\n");
            await(command->finished());
            return here("git ls-files; ls .git/index*");
        };
        QCOMPARE(during("cp after .git/index", "touch -d yesterday a; git status"), "a\nb\n.git/index\n");
        QCOMPARE(during("touch .git/index", "git add c"), "a\nb\nc\n.git/index\n");
        QCOMPARE(during("cp before .git/index", "git rm -q --cached a"), "a\n.git/index\n.git/index.yours\n");
        await(sandbox->stop());
    }

    void aLostConnectionKeepsThePodAndALostPodKeepsTheWork()
    {
        const Folder workspace;
        const auto sandbox = sandboxOn(workspace);
        const QByteArray first = inside(sandbox, "echo 1 > done; touch ~/cache; hostname").out.trimmed();
        const auto cutOff = [&](const QString &how) {
            bool hasBegun = false;
            const auto command =
                must(sandbox->spawn({.shellText = "touch half; echo begun; sleep 600"},
                                    [&](OutputStream, const QByteArray &) { hasBegun = true; }));
            waitUntil([&] { return hasBegun; });
            m_cluster.onCluster(how);
            return await(command->finished()).explanation;
        };
        QVERIFY_CONTAINS(cutOff("kubectl exec " + first + " -- killall -9 paddock-guest"), "was lost");
        QCOMPARE(inside(sandbox, "ls; ls ~; hostname").out, "done\ncache\n" + first + '\n');
        QVERIFY_CONTAINS(cutOff("kubectl delete pod --now " + first), "The pod has ended. It was deleted.");
        QCOMPARE(inside(sandbox, "ls; ls ~; cat done").out, "done\n1\n");
        QCOMPARE(pods().size(), 1);
        await(sandbox->stop());
    }

    void theNetworkIsOffOnlyOnceAProbeShowsIt()
    {
        Cli cli;
        configure(cli);
        cli.model.reply(runs("nc -w 2 10.88.0.1 10250 </dev/null && echo reached; touch made"));
        const CliResult asked = cli.run({"--mode", "auto"});
        QCOMPARE(asked.status, 3);
        QVERIFY_CONTAINS(asked.err, "The network is not off");
        const CliResult tried = cli({"resume", asked.thread(), "--try", asked.interrupt()});
        QVERIFY_CONTAINS(tried.out, "Network is unreachable");
        QVERIFY(tried.out.contains("made") && !cli.workspace.has("made"));

        // This cluster ignores a policy, so the test enforces it.
        const Folder programs;
        programs.write(
            "kubectl",
            "#!/bin/sh\nPATH=${PATH#*:}\ncase \"$*\" in *--filename=-*) ;; *) exec kubectl \"$@\";; esac\n"
            "said=$(kubectl \"$@\") || exit\necho \"$said\"\ncase $said in networkpolicy*) on-node ip route "
            "add blackhole "
            "$(kubectl get pods --output=jsonpath={.items[0].status.podIP});; esac\n");
        runShell(programs.path(), "chmod +x kubectl");
        const TemporaryVariable path("PATH", programs.path().toUtf8() + ':' + qgetenv("PATH"));
        const auto sandbox = sandboxOn(cli.workspace, Network::Off);
        must(sandbox->start());
        QCOMPARE(sandbox->info().network, Network::Off);
        await(sandbox->stop());
    }

    void silenceProvesOnlyWhatAnsweredBefore()
    {
        const QString open = "node answers\napi answers\ndns answers\n";
        const QString shut = "node silent\napi silent\ndns silent\n";
        QVERIFY(pod::provesIsolation(open, shut) &&
                pod::provesIsolation(open, "node answers\napi silent\ndns silent\n"));
        QVERIFY(!pod::provesIsolation(shut, shut) &&
                !pod::provesIsolation(open, "node silent\napi silent\ndns answers\n"));
    }

    void errorsGiveThePodsOwnStatus_data()
    {
        QTest::addColumn<QString>("added");
        QTest::addColumn<QString>("expected");
        QTest::newRow("no node") << "spec: {nodeSelector: {disk: fast}}" << "Unschedulable: 0/1 nodes";
        QTest::newRow("no image")
            << "spec:\n  initContainers: []\n  containers: [{name: main, imagePullPolicy: Never}]"
            << "ErrImageNeverPull";
        QTest::newRow("not allowed") << "spec: {hostNetwork: true}" << "violates PodSecurity";
        QTest::newRow("no YAML") << "spec: [" << "pod.yaml cannot be used";
    }
    void errorsGiveThePodsOwnStatus()
    {
        QFETCH(QString, added);
        QFETCH(QString, expected);
        const Cli cli;
        cli.home.write("pod.yaml", added.toUtf8());
        configure(cli,
                  {{"podTemplate", "pod.yaml"}, {"scheduleSeconds", 1}, {"image", "localhost/absent:1"}});
        QVERIFY_CONTAINS(cli({"exec", "--", "true"}).err, expected);
    }

    void aPodEndsByItselfWhenPaddockVanishes()
    {
        const Cli cli;
        configure(cli, {{"graceSeconds", 10}});
        const auto process =
            cli.start({"exec", "--network", "on", "--", "sh", "-c", "sleep 13; echo outlived; sleep 600"});
        QByteArray said;
        waitUntil([&] { return (said += process->readAllStandardOutput()).contains("outlived"); });
        process->kill();
        process->waitForFinished();
        m_cluster.onCluster("kubectl wait pods --all --for=jsonpath={.status.phase}=Succeeded --timeout=60s");
        QCOMPARE(cli({"gc"}).status, 0);
    }

    void attemptsOutliveADeletedPodAndAKill()
    {
        Cli cli;
        configure(cli);
        cli.workspace.write("log", "start\n");
        bool holds = true;
        cli.model.otherwise([&](const MockRequest &request) {
            const qsizetype step = request.toolResults().size();
            if (step == 1 && holds)
                return MockReply{.text = "Thinking", .held = true};
            return step < 2 ? runs(QString("echo %1 >> log").arg(step)) : MockReply{"Done."};
        });
        const auto killed = cli.start(cli.runArguments(
            {"--mode", "allow-all", "--network", "on", "--attempts", "3", "--check", "grep 1 log"}));
        waitUntil([&] { return cli.model.heldStreams() == 3; });
        QCOMPARE(pods().size(), 3);
        m_cluster.onCluster("kubectl delete --now " + pods().first());
        cli.model.release(); // each finishes too early, and the check sends it back
        const qsizetype asked = cli.model.requestCount();
        waitUntil([&] { return cli.model.requestCount() == asked + 3; });
        QVERIFY_CONTAINS(cli.model.lastRequest().userTexts().last(), "check failed");
        killed->kill();
        const QString thread = Cli::finish(*killed).thread();

        holds = false;
        const QList<QJsonObject> attempts = cli({"resume", thread, "--json"}).lines("attempt");
        QCOMPARE(attempts.size(), 3);
        for (const QJsonObject &attempt : attempts)
            QVERIFY(attempt["ok"] == true && attempt["added"] == 2);
        const QString best = attempts.first()["thread"].toString();
        QCOMPARE(
            cli({"bisect", best, "--check", "! grep 1 log", "--json"}).lines("culprit").value(0)["cause"],
            "call");
        QCOMPARE(cli({"apply", best}).status, 0);
        QCOMPARE(cli.workspace.read("log"), "start\n0\n1\n");
    }
};

QTEST_GUILESS_MAIN(KubernetesTest)
#include "KubernetesTest.moc"
