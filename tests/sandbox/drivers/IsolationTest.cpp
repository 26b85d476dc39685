#include "tests/support/sandbox/DriverFixture.h"
#include "tests/support/sandbox/TemporaryVariable.h"

using namespace paddock;
using namespace paddock::test;

// What the isolating drivers keep from commands.
class IsolationTest : public QObject {
    Q_OBJECT

    std::map<QString, DriverFixture> m_fixtures;
    std::unique_ptr<Folder> m_folder;
    SandboxSpec m_spec;
    std::shared_ptr<Sandbox> m_sandbox;

    ProcessOutput run(const QString &command)
    {
        if (!m_sandbox)
            m_sandbox = Sandbox::create(m_spec);
        return inside(m_sandbox, command);
    }
    bool succeeds(const QString &command) { return run(command).end.exitCode == 0; }

    void git(const QString &commands) const { runShell(m_folder->path(), commands); }

private slots:
    void initTestCase_data()
    {
        QTest::addColumn<QString>("driver");
        for (const char *driver : {"bwrap", "container", "ssh"})
            QTest::newRow(driver) << QString(driver);
    }

    void init()
    {
        QFETCH_GLOBAL(QString, driver);
        const DriverFixture &fixture = m_fixtures.try_emplace(driver, driver).first->second;
        if (!fixture.skipReason().isEmpty())
            QSKIP(qPrintable(fixture.skipReason()));
        m_folder = std::make_unique<Folder>();
        m_folder->write("work/file", "old");
        m_spec = fixture.spec(m_folder->path("work"));
        m_spec.home = m_folder->path("private-home");
    }

    void cleanup()
    {
        if (m_sandbox)
            await(std::exchange(m_sandbox, {})->stop());
    }

    void cleanupTestCase() { m_fixtures.clear(); }

    void seesOnlyWhatWasGranted()
    {
        for (const char *name : {"secret", "tools/program", "tools/credentials", "tools/keys/id",
                                 "shared/file", "work/var/data/journal"})
            m_folder->write(name, "content");
        m_spec.mounts = {{m_folder->path("tools")}, {m_folder->path("shared"), true}};
        m_spec.hidden = {m_folder->path("tools/credentials"), m_folder->path("tools/keys"),
                         m_folder->path("work/var/data"), m_folder->path("none")};

        QCOMPARE(run("ls ..").out, "shared\ntools\nwork\n");
        QVERIFY(m_sandbox->info().isolating);
        QCOMPARE(run("cat ../tools/program").out, "content");
        QCOMPARE(run("cat ../tools/credentials ../tools/keys/id var/data/journal /etc/shadow").out, "");
        QVERIFY(!succeeds("touch ../tools/new"));
        QVERIFY(!succeeds("touch /run/paddock/paddock-guest"));
        QVERIFY(succeeds("touch ../shared/new") && m_folder->has("shared/new"));
        run("mv var moved");
        QCOMPARE(m_folder->read("work/var/data/journal"), "content");

        QCOMPARE(run("awk '/^Cap(Eff|Prm)|^NoNewPrivs/ { print $2 + 0 }' /proc/self/status").out,
                 "0\n0\n1\n");
        QVERIFY_CONTAINS(run("cat /proc/1/comm").out, "paddock-guest");
        QVERIFY(!succeeds("cat /proc/1/environ"));
    }

    void whatIsHiddenStaysSoInASystemFolder()
    {
        if (m_spec.driver == "container" || !QFileInfo::exists("/usr/share/doc/git"))
            QSKIP("the system folders are an image's, or hold no documents");
        m_spec.hidden = {"/usr/share/doc/bubblewrap", "/usr/share/doc", "/etc/passwd"};
        m_spec.mounts = {{"/usr/share/doc/git"}};
        QCOMPARE(run("ls /usr/share/doc/bubblewrap; cat /etc/passwd").out, "");
        QCOMPARE(run("ls /usr/share/doc/git").out, runShell("/usr/share/doc/git", "LC_ALL=C.UTF-8 ls"));
    }

    void theHomeLastsAndTmpDoesNot()
    {
        QVERIFY(succeeds("echo kept > ~/cache; echo lost > /tmp/scratch"));
        cleanup();
        QCOMPARE(run("cat ~/cache /tmp/scratch").out, "kept\n");
    }

    void hasOnlyItsOwnLoopbackWithTheNetworkOff()
    {
        QCOMPARE(run("awk -F: 'NR > 2 && $1 ~ /lo|eth|ens|enp|wl/ { print $1 }' /proc/net/dev").out.trimmed(),
                 "lo");
        QCOMPARE(run("echo $HTTP_PROXY").out, "\n");
        QCOMPARE(m_sandbox->info().network, Network::Off);
    }

    void handsProxyConnectionsToTheHost()
    {
        m_spec.network = Network::Ask;
        if (!succeeds("busybox true"))
            QSKIP("busybox is not installed");
        std::shared_ptr<Channel> channel;
        m_sandbox->setProxyHandler([&](std::shared_ptr<Channel> accepted) { channel = std::move(accepted); });
        auto fetch = m_sandbox->run({.shellText = "busybox wget -qO- http://packages.invalid/x"});
        waitUntil([&] { return channel != nullptr; });
        QVERIFY_CONTAINS(await(channel->read()), "GET http://packages.invalid/x");
        const auto written = channel->write("HTTP/1.0 200 OK\r\n\r\n" + QByteArray(2'000'000, 'x'));
        channel.reset();
        QCOMPARE(must(std::move(fetch)).out.size(), 2'000'000);
    }

    void programsInTheWorkspaceNeverRunOnTheHost()
    {
        if (m_spec.driver == "ssh")
            QSKIP("the workspace is another machine's");
        for (const QString name : {"bwrap", "git", "ldd", "podman", "rg", "runc"})
            m_folder->write("work/.venv/bin/" + name, "#!/bin/sh\ntouch " + m_folder->path("ran").toUtf8());
        runShell(m_folder->path(), "chmod +x work/.venv/bin/*; ln -s work/.venv alias");
        const TemporaryVariable path("PATH", m_folder->path("work/.venv/bin:") +
                                                 m_folder->path("alias/bin:") + qEnvironmentVariable("PATH"));
        QCOMPARE(run("cat file").out, "old");
        cleanup();
        QVERIFY(!m_folder->has("ran"));
    }

    void followsAWorkspaceThatWasReplaced()
    {
        QCOMPARE(run("cat file").out, "old");
        runShell(m_folder->path(), m_spec.driver == "ssh" ? "rm -r work" : "mv work aside");
        m_folder->write("work/file", "new");
        QCOMPARE(run("cat file").out, "new");
        runShell(m_folder->path(), "rm -r work");
        QVERIFY_CONTAINS(errorOf(await(m_sandbox->read("file"))), "is not a folder");
    }

    void aLinkInTheWorkspaceCannotPullInAnotherFolder()
    {
        git("git init -q other; echo 'gitdir: ../other/.git' > work/.git; ln -s ../other work/.paddock");
        QCOMPARE(run("ls ..; ls .paddock/").out, "work\n");
    }

    void aThrowAwayOverlayLeavesNoTrace()
    {
        git("git init -q work");
        m_spec.throwAway = true;
        m_spec.options["bubblewrap"] = "required";
        m_sandbox = Sandbox::create(m_spec);
        if (const Result<> started = await(m_sandbox->start()); !started) {
            QCOMPARE(started.error().kind, Error::Kind::Usage);
            QSKIP("there is no overlay here");
        }
        QCOMPARE(run("echo new > file; touch .git/x ~/x; cat file").out, "new\n");
        QCOMPARE(m_folder->read("work/file"), "old");
        QVERIFY(!m_folder->has("work/.git/x") && !m_folder->has("private-home/x"));
    }
};

QTEST_GUILESS_MAIN(IsolationTest)
#include "IsolationTest.moc"
