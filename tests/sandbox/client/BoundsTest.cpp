#include "base/System.h"
#include "tests/support/sandbox/DriverFixture.h"

#include <QRegularExpression>

using namespace paddock;
using namespace paddock::test;
using Reason = ProcessEnd::Reason;

namespace {

qint64 peakKibibytes(const QByteArray &status)
{
    return QRegularExpression("VmHWM:\\s*(\\d+)").match(status).captured(1).toLongLong();
}

} // namespace

// The bounds, and commands that misbehave.
class BoundsTest : public QObject {
    Q_OBJECT

    std::unique_ptr<Folder> m_folder;
    SandboxSpec m_spec;
    std::shared_ptr<Sandbox> m_sandbox;

    const std::shared_ptr<Sandbox> &sandbox()
    {
        if (!m_sandbox)
            m_sandbox = Sandbox::create(m_spec);
        return m_sandbox;
    }
    ProcessOutput run(const QString &command) { return inside(sandbox(), command); }

private slots:
    void init()
    {
        m_folder = std::make_unique<Folder>();
        m_spec = {.workspace = m_folder->path()};
    }

    void cleanup()
    {
        if (m_sandbox)
            await(std::exchange(m_sandbox, {})->stop());
    }

    void theDefaultTimeoutSparesACommandLeftRunning()
    {
        m_spec.limits.commandTimeoutMs = 300;
        must(sandbox()->spawn({.shellText = "sleep 600"}, {}))->leaveRunning();
        const ProcessEnd end = run("sleep 600").end;
        QCOMPARE(end.exitCode, 124);
        QVERIFY_CONTAINS(end.explanation, "limits.commandTimeoutMs");
        QVERIFY(m_sandbox->daemons().first().running);
    }

    void aGigabyteOfOutputLeavesMemoryFlat()
    {
        qint64 count = 0;
        const qint64 before = peakKibibytes(must(loadFile("/proc/self/status")));
        const auto process =
            must(sandbox()->spawn({.shellText = "yes | head -c 1000000000"},
                                  [&](OutputStream, const QByteArray &bytes) { count += bytes.size(); }));
        QCOMPARE(await(process->finished()).exitCode, 0);
        QCOMPARE(count, 1'000'000'000);
        QVERIFY(peakKibibytes(run("cat /proc/1/status").out) < 20'000);
        // AddressSanitizer holds up to 256 MiB of freed memory back.
        QVERIFY(peakKibibytes(must(loadFile("/proc/self/status"))) - before < 400'000);
    }

    void inputWaitsForTheCommandToRead()
    {
        const auto process = must(
            sandbox()->spawn({.shellText = "until [ -e go ]; do sleep 0.01; done; head -c 3000000 >/dev/null",
                              .keepInputOpen = true},
                             {}));
        auto written = process->write(QByteArray(3'000'000, 'x'));
        run("true");
        QVERIFY(!written.isResolved());
        m_folder->write("go", "");
        waitUntil([&] { return written.isResolved(); });
        QVERIFY(written.await_resume());
        await(process->finished());
        const auto late = process->write("more");
        QVERIFY(late.isResolved() && !late.await_resume());
    }

    void logsAreBounded()
    {
        m_spec.limits.logBytes = 1024;
        QCOMPARE(run("seq 100000").out.size(), 1024);
        const QString id = run("(seq 500000; sleep 600) &").end.daemonId;
        waitUntil([&] { return must(m_sandbox->daemonLog(id)).bytes.endsWith("500000\n"); });
        const DaemonLog log = must(m_sandbox->daemonLog(id));
        QCOMPARE(log.bytes.size(), 256 << 10);
        QCOMPARE(log.end - log.start, log.bytes.size());
        QCOMPARE(log.end, 3'388'895);
    }

    void fileSize()
    {
        m_spec.limits.fileBytes = 1 << 20;
        for (const char *command :
             {"head -c 2000000 /dev/zero > big", "trap '' XFSZ; head -c 2000000 /dev/zero > big; true"}) {
            const ProcessEnd end = run(command).end;
            QCOMPARE(end.reason, Reason::FileSize);
            QVERIFY_CONTAINS(end.explanation, "1 MiB (limits.fileBytes)");
            QCOMPARE(m_folder->read("big").size(), 1 << 20);
        }
        QVERIFY(run("echo Upload refused: File too large >&2").end.explanation.startsWith("If "));
        QVERIFY_CONTAINS(errorOf(await(m_sandbox->write("other", QByteArray((1 << 20) + 1, 'x')))),
                         "limits.fileBytes");
        QCOMPARE(must(m_sandbox->write("other", QByteArray(1 << 20, 'x'))).size, 1 << 20);
    }

    void workspaceSize()
    {
        m_spec.limits.workspaceBytes = 2 << 20;
        run("sleep 600 &");
        QVERIFY_CONTAINS(errorOf(await(m_sandbox->write("big", QByteArray(3 << 20, 'x')))),
                         "limits.workspaceBytes");
        for (const char *command :
             {"head -c 3000000 /dev/zero > a", "head -c 1000000 /dev/zero > b; sleep 600"}) {
            const ProcessEnd end = run(command).end;
            QCOMPARE(end.reason, Reason::WorkspaceSize);
            QCOMPARE(end.exitCode, 137);
            QVERIFY_CONTAINS(end.explanation, "2 MiB (limits.workspaceBytes)");
        }
        QVERIFY(m_sandbox->daemons().first().running);

        // Over-full, it can still be looked at and cleaned.
        QCOMPARE(run("ls; sleep 0.5; rm b").end.reason, Reason::Exited);
        must(m_sandbox->write("a", "small"));
        QCOMPARE(run("head -c 1000000 /dev/zero > c").end.reason, Reason::Exited);
    }

    void aLargeLimitHoldsAgainstOneSuddenWrite()
    {
        m_spec.limits.workspaceBytes = 300 << 20;
        QCOMPARE(run("fallocate -l 1G big").end.reason, Reason::WorkspaceSize);
    }

    void aDaemonThatFillsTheWorkspaceIsEnded()
    {
        m_spec.limits.workspaceBytes = 2 << 20;
        run("(until [ -e go ]; do sleep 0.01; done; head -c 3000000 /dev/zero > a; sleep 600) &");
        m_folder->write("go", "");
        waitUntil([&] { return !m_sandbox->daemons().first().running; });
        QCOMPARE(m_sandbox->daemons().first().end->reason, Reason::WorkspaceSize);
    }

    void processes()
    {
        m_spec.limits.processes = 10;
        QCOMPARE(run("for i in 1 2 3 4 5; do sleep 0.3 & done; wait").end.reason, Reason::Exited);
        const ProcessEnd end = run("for i in $(seq 30); do setsid sleep 600 & done; sleep 600").end;
        QCOMPARE(end.reason, Reason::Processes);
        QVERIFY_CONTAINS(end.explanation, "10 processes (limits.processes)");
        QCOMPARE(run("cat /proc/[0-9]*/comm").out.count("sleep"), 0);
    }

    void aContainersMemoryAndCpus()
    {
        const DriverFixture podman("container");
        if (!podman.skipReason().isEmpty())
            QSKIP(qPrintable(podman.skipReason()));
        m_spec = podman.spec(m_folder->path());
        m_spec.limits = {.processes = 18, .memoryBytes = 32 << 20, .cpus = 0.5};
        QCOMPARE(run("echo $FROM_IMAGE").out, "yes\n");
        const QByteArray limits =
            run("cd /sys/fs/cgroup; cat pids.max pids/pids.max cpu.max cpu/cpu.cfs_quota_us").out;
        const bool enforced = limits.startsWith("100\n");
        const ProcessEnd end =
            enforced ? run("head -c 200000000 /dev/zero | tr '\\0' x | sort").end : ProcessEnd();
        cleanup();
        if (!enforced && podman.podman({"info", "--format={{.Host.Security.Rootless}}"}) == "true")
            QSKIP("no control group is delegated to this user");
        QVERIFY_CONTAINS(limits, "100\n50000");
        QCOMPARE(end.reason, Reason::Memory);
        QVERIFY_CONTAINS(end.explanation, "32 MiB (limits.memoryBytes)");
    }

    void nothingWaitsForAnEditorOrPager()
    {
        run("git init -q; git config user.name T; git config user.email t@example.org; seq 500 > f; git add "
            "f");
        QVERIFY_CONTAINS(run("git commit").err, "empty commit message");
        QVERIFY_CONTAINS(run("git commit -qm first; git log -p").out, "+500");
    }

    void aCommandThatKillsOrStopsItsSupervisorStillEnds()
    {
        QCOMPARE(run("sleep 600 & sleep 0.1; kill -KILL $PPID; wait").end.exitCode, 137);
        const ProcessSpec freezing{.shellText = "sleep 0.1; kill -STOP $PPID; sleep 600", .timeoutMs = 500};
        QCOMPARE(must(m_sandbox->run(freezing)).end.exitCode, 124);
        QCOMPARE(run("cat /proc/[0-9]*/comm").out.count("sleep"), 0);
    }

    void aSymlinkSwappedInMidCallLeadsNowhere()
    {
        const Folder outside;
        outside.write("file", "secret");
        m_folder->write("real/file", "plain");
        QFile::link(outside.path(), m_folder->path("link"));
        m_spec.driver = "local";
        run("while :; do mv -T real door; mv -T door real; mv -T link door; mv -T door link; done "
            "2>/dev/null &");
        for (int reads = 0, hits = 0; reads < 300 || hits == 0; ++reads) {
            if (const auto file = await(m_sandbox->read("door/file"))) {
                QCOMPARE(file->bytes, "plain");
                ++hits;
            }
        }
    }

    void reportsFilesMappedWritable()
    {
        m_folder->write("a map", QByteArray(4096, 'x'));
        QCOMPARE(must(sandbox()->mappedFiles()), QByteArrayList());
        run("python3 -c \"import mmap, time; f = open('a map', 'r+b'); m = mmap.mmap(f.fileno(), 0); m[0] = "
            "65; time.sleep(600)\" &");
        waitUntil([&] { return m_folder->read("a map").startsWith('A'); });
        QCOMPARE(must(m_sandbox->mappedFiles()), QByteArrayList{"a map"});
    }

    void commandsInheritNoDescriptorsAndLeaveNoProcesses()
    {
        m_spec.driver = "local";
        const QString census = "ls /proc/self/fd | wc -l; pgrep -P $(ps -o ppid= $PPID) -r R,S,D | wc -l";
        for (int round = 0; round < 50; ++round)
            must(sandbox()->run({.shellText = "cat", .input = "x"}));
        waitUntil([&] { return run(census).out == "4\n1\n"; });
    }
};

QTEST_GUILESS_MAIN(BoundsTest)
#include "BoundsTest.moc"
