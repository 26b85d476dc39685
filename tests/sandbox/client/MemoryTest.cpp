#include "sandbox/layout/MachineMemory.h"
#include "tests/support/sandbox/DriverFixture.h"

#include <QStandardPaths>

using namespace paddock;
using namespace paddock::test;
using Reason = ProcessEnd::Reason;

// limits.memoryBytes where no control group holds it.
class MemoryTest : public QObject {
    Q_OBJECT

    static constexpr qint64 limit = 128 << 20;

    static QString python(const QString &code)
    {
        return "python3 -c 'import ctypes, mmap, os, subprocess, time\nM = 1 << 20\n" + code + '\'';
    }

    static std::shared_ptr<Sandbox> limited(const Folder &folder)
    {
        return Sandbox::create({.workspace = folder.path(), .limits = {.memoryBytes = limit}});
    }

private slots:
    void initTestCase()
    {
        if (QStandardPaths::findExecutable("python3", {"/usr/bin"}).isEmpty())
            QSKIP("python3 is not installed");
    }

    void holdingTooMuchEndsTheCommand_data()
    {
        QTest::addColumn<QString>("command");
        const QString fill = "for i in range(400): m.write(b\"x\" * M)\ntime.sleep(600)";
        QTest::newRow("held") << python("a = b\"x\" * (400 * M); time.sleep(600)");
        QTest::newRow("quick") << python("a = b\"x\" * (400 * M)");
        QTest::newRow("spread") << "for i in $(seq 10); do " +
                                       python("a = b\"x\" * (40 * M); time.sleep(600)") + " & done; wait";
        QTest::newRow("shared") << python("m = mmap.mmap(-1, 400 * M)\n" + fill);
        QTest::newRow("memfd") << python("m = open(os.memfd_create(\"m\"), \"wb\")\n" + fill);
        QTest::newRow("closed memfd") << python("f = os.memfd_create(\"m\"); os.ftruncate(f, 400 * M); m = "
                                                "mmap.mmap(f, 0); os.closerange(3, 99)\n" +
                                                fill);
        QTest::newRow("segment") << python(
            "c = ctypes.CDLL(None); c.shmat.restype = ctypes.c_void_p\n"
            "i = c.shmget(0, 400 * M, 0o600); a = c.shmat(i, None, 0); c.shmctl(i, 0, None)\n"
            "ctypes.memset(a, 1, 400 * M); time.sleep(600)");
        QTest::newRow("/dev/shm") << "head -c 400M /dev/zero > /dev/shm/x";
        QTest::newRow("/tmp") << "head -c 400M /dev/zero > /tmp/x";
        QTest::newRow("both") << "head -c 90M /dev/zero | tee /tmp/x > /dev/shm/x; sleep 600";
        QTest::newRow("files and heap")
            << "head -c 90M /dev/zero > /tmp/x; " + python("a = b\"x\" * (90 * M); time.sleep(600)");
    }

    void holdingTooMuchEndsTheCommand()
    {
        QFETCH(QString, command);
        const Folder folder;
        const auto sandbox = limited(folder);
        const ProcessEnd end = inside(sandbox, command).end;
        QCOMPARE(end.reason, Reason::Memory);
        QCOMPARE(end.exitCode, 137);
        QVERIFY_CONTAINS(end.explanation, "128 MiB (limits.memoryBytes)");
        QCOMPARE(inside(sandbox, "sleep 0.1; rm -f /tmp/x /dev/shm/x").end.exitCode, 0);
        QCOMPARE(inside(sandbox, python("a = b\"x\" * (80 * M); time.sleep(0.1)")).end.exitCode, 0);
        await(sandbox->stop());
    }

    void whatCostsNothingIsNotCounted_data()
    {
        QTest::addColumn<QString>("code");
        const QString forks = "\nfor i in range(3): os.fork()";
        QTest::newRow("address space") << "m = mmap.mmap(-1, 4096 * M, mmap.MAP_PRIVATE); m[0] = 1";
        QTest::newRow("forked") << "a = b\"x\" * (70 * M)" + forks;
        QTest::newRow("vforked") << "a = b\"x\" * (90 * M)\nfor i in range(500): subprocess.run(\"true\")";
        QTest::newRow("page cache")
            << "f = open(\"big\", \"w+b\")\nfor i in range(300): f.write(b\"x\" * M)\n"
               "m = mmap.mmap(f.fileno(), 0); m.find(b\"y\")";
        for (const char *file : {"os.memfd_create(\"m\")", "os.open(\"/dev/shm/x\", os.O_RDWR | os.O_CREAT)"})
            QTest::newRow(file) << QString("f = %1; os.ftruncate(f, 80 * M); m = mmap.mmap(f, 0)").arg(file) +
                                       forks + "\nfor i in range(0, 80 * M, 4096): m[i] = 1";
    }

    void whatCostsNothingIsNotCounted()
    {
        QFETCH(QString, code);
        const Folder folder;
        const auto sandbox = limited(folder);
        const ProcessOutput output = inside(sandbox, python(code + "\ntime.sleep(0.5)"));
        QCOMPARE(output.err + output.end.explanation, "");
        QCOMPARE(output.end.exitCode, 0);
        await(sandbox->stop());
    }

    void aSmallServerOutlivesTheCommandThatIsEnded()
    {
        const Folder folder;
        const auto sandbox = limited(folder);
        inside(sandbox, "sleep 600 >/dev/null 2>&1 &");
        for (const QString &command : {python("a = b\"x\" * (400 * M)"), QString("cat /dev/zero > /tmp/x")})
            QCOMPARE(inside(sandbox, command).end.reason, Reason::Memory);
        QCOMPARE(inside(sandbox, "cat /proc/[0-9]*/comm").out.count("sleep"), 1);
        await(sandbox->stop());
    }

    void itBindsOverSsh()
    {
        const DriverFixture ssh("ssh");
        if (!ssh.skipReason().isEmpty())
            QSKIP(qPrintable(ssh.skipReason()));
        const Folder folder;
        SandboxSpec spec = ssh.spec(folder.path());
        spec.options["bubblewrap"] = "required";
        spec.limits.memoryBytes = limit;
        const auto sandbox = Sandbox::create(spec);
        QCOMPARE(inside(sandbox, python("a = b\"x\" * (400 * M); time.sleep(600)")).end.reason,
                 Reason::Memory);
        await(sandbox->stop());
    }

    void theDefaultFollowsTheMachine()
    {
        const Folder folder;
        const auto sandbox = Sandbox::create({.workspace = folder.path()});
        const qint64 total =
            inside(sandbox, "awk '/MemTotal/ {print $2}' /proc/meminfo").out.trimmed().toLongLong() * 1024;
        QVERIFY(layout::memoryLimit(0) > total / 2 && layout::memoryLimit(0) < total * 3 / 4);
        QCOMPARE(inside(sandbox, python("a = b\"x\" * (400 * M); time.sleep(0.3)")).end.exitCode, 0);
        QVERIFY(inside(sandbox, "cat /proc/self/oom_score_adj").out.trimmed().toInt() >= 500);
        QVERIFY_CONTAINS(inside(sandbox, "echo x > /dev/file").err, "Read-only");
        await(sandbox->stop());
    }
};

QTEST_GUILESS_MAIN(MemoryTest)
#include "MemoryTest.moc"
