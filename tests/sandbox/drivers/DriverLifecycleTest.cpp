#include "base/Database.h"
#include "base/System.h"
#include "sandbox/client/Probe.h"
#include "sandbox/drivers/Bubblewrap.h"
#include "sandbox/drivers/Instances.h"
#include "tests/support/sandbox/DriverFixture.h"

#include <QScopeGuard>
#include <csignal>
#include <sys/file.h>

using namespace paddock;
using namespace paddock::test;

namespace {

// Held for as long as any process of the command lives, whatever PID namespace it is in.
const char *const lockingDaemon = "exec 9>lock; flock 9; setsid sleep 600 &";

bool isLocked(const Folder &folder)
{
    QFile file(folder.path("work/lock"));
    return file.open(QIODevice::ReadOnly) && flock(file.handle(), LOCK_EX | LOCK_NB) != 0;
}

SandboxSpec recordedSpec(const QString &folder, const QJsonObject &config)
{
    SandboxSpec spec{.driver = config["driver"].toString(),
                     .workspace = folder + "/work",
                     .database = folder + "/paddock.db",
                     .owner = "thread"};
    configure(spec, config["drivers"].toObject(), {});
    return spec;
}

// What this program does as the Paddock that crashes.
void holdSandboxAndCrash(const QString &folder, const QByteArray &config)
{
    const auto sandbox = Sandbox::create(recordedSpec(folder, json(config)));
    inside(sandbox, QString("[ -z \"$FROM_IMAGE\" ] || echo kept > /bin/installed; ") + lockingDaemon);
    std::raise(SIGKILL);
}

QString startError(const SandboxSpec &spec)
{
    return errorOf(await(Sandbox::create(spec)->start()));
}

} // namespace

// Starts that fail, guests that misbehave, and crashes.
class DriverLifecycleTest : public QObject {
    Q_OBJECT

    std::unique_ptr<Folder> m_folder;
    std::unique_ptr<Database> m_database;

    SandboxSpec custom(const QJsonObject &options) const
    {
        return recordedSpec(m_folder->path(),
                            {{"driver", "mine"}, {"drivers", QJsonObject{{"mine", options}}}});
    }
    qint64 rows() const { return must(m_database->integer("SELECT count(*) FROM instances")); }

    void crashWith(const DriverFixture &fixture) const
    {
        const HostCommand holder{QCoreApplication::applicationFilePath(),
                                 {"--crash", m_folder->path(), jsonText(fixture.config())},
                                 {"LC_ALL=C.UTF-8"}};
        QVERIFY_CONTAINS(errorOf(await(runOnHost(holder))), "killed by signal 9");
        waitUntil([&] { return !isLocked(*m_folder); });
    }

private slots:
    void init()
    {
        m_folder = std::make_unique<Folder>();
        m_folder->write("work/file", "text");
        m_database = must(Database::open(m_folder->path("paddock.db")));
        must(m_database->runScript("CREATE TABLE instances(name TEXT PRIMARY KEY, owner TEXT NOT NULL, "
                                   "driver TEXT NOT NULL, holder TEXT NOT NULL, detail TEXT NOT NULL)"));
    }

    void aCrashLeavesNoOrphan_data()
    {
        QTest::addColumn<QString>("driver");
        for (const char *driver : {"bwrap", "local", "container", "ssh", "custom"})
            QTest::newRow(driver) << QString(driver);
    }

    void aCrashLeavesNoOrphan()
    {
        QFETCH(QString, driver);
        const DriverFixture fixture(driver);
        if (!fixture.skipReason().isEmpty())
            QSKIP(qPrintable(fixture.skipReason()));
        const auto instances = [&] {
            return driver == "container" ? fixture.containers() : fixture.instances();
        };
        crashWith(fixture);
        const QStringList left = instances();
        QCOMPARE(left.size(), driver == "container" || driver == "custom");
        if (left.isEmpty())
            return;

        const auto sandbox = Sandbox::create(recordedSpec(m_folder->path(), fixture.config()));
        QCOMPARE(inside(sandbox, "cat /bin/installed").out, driver == "container" ? "kept\n" : "");
        QCOMPARE(must(removeOrphanInstances(m_database->path())), 0);
        QCOMPARE(instances(), left);
        await(sandbox->stop());
        QCOMPARE(instances(), QStringList());

        crashWith(fixture);
        QCOMPARE(must(removeOrphanInstances(m_database->path())), 1);
        QCOMPARE(instances(), QStringList());
        QCOMPARE(rows(), 0);
        QCOMPARE(m_folder->read("work/file"), "text");
    }

    void aVanishedInstanceIsMadeAgain()
    {
        const DriverFixture fixture("custom");
        crashWith(fixture);
        must(m_database->run("UPDATE instances SET name = 'paddock-vanished'"));
        const auto sandbox = Sandbox::create(recordedSpec(m_folder->path(), fixture.config()));
        QCOMPARE(inside(sandbox, "cat file").out, "text");
        await(sandbox->stop());
        QCOMPARE(rows(), 0);
    }

    void aFailedCleanUpIsTriedAgainLater()
    {
        const QString gate = m_folder->path("gate");
        const auto sandbox =
            Sandbox::create(custom({{"start", "exec \"$PADDOCK_GUEST\""}, {"cleanup", "cat " + gate}}));
        must(sandbox->start());
        await(sandbox->stop());
        QVERIFY_CONTAINS(errorOf(await(removeOrphanInstances(m_database->path()))), gate);
        m_folder->write("gate", "");
        QCOMPARE(must(removeOrphanInstances(m_database->path())), 1);
    }

    void droppingTheSandboxEndsItsProcesses()
    {
        auto sandbox = Sandbox::create({.workspace = m_folder->path("work")});
        inside(sandbox, lockingDaemon);
        QVERIFY(isLocked(*m_folder));
        sandbox.reset();
        waitUntil([&] { return !isLocked(*m_folder); });
    }

    void aGuestThatDiesCostsOneCall()
    {
        const auto sandbox = Sandbox::create({.driver = "local", .workspace = m_folder->path("work")});
        const QString temporary = inside(sandbox, "printf $TMPDIR").out;
        inside(sandbox, lockingDaemon);
        const QString before = sandbox->runId();
        const ProcessEnd end = inside(sandbox, "read x; kill -KILL $(ps -o ppid= $PPID); sleep 600").end;
        QCOMPARE(end.reason, ProcessEnd::Reason::Lost);
        QVERIFY_CONTAINS(end.explanation, "guest died");
        QVERIFY(!sandbox->daemons().first().running);
        waitUntil([&] { return !isLocked(*m_folder); });

        QCOMPARE(inside(sandbox, "cat file").out, "text");
        QVERIFY(sandbox->runId() != before);
        await(sandbox->stop());
        QDir(temporary).removeRecursively();
    }

    void aGuestThatSendsRubbishCostsOneCall()
    {
        // The start command shares the guest's output, and spoils it once.
        const QString trigger = m_folder->path("work/trigger");
        runShell(m_folder->path(), "mkfifo " + trigger);
        const auto sandbox = Sandbox::create(
            custom({{"start", QString("[ ! -p %1 ] || cat %1 & exec \"$PADDOCK_GUEST\"").arg(trigger)}}));
        const auto process = must(sandbox->spawn(
            {.shellText = "read x; echo rubbish, and no frame > trigger; sleep 600", .keepInputOpen = true},
            {}));
        process->write("\n");
        QVERIFY_CONTAINS(await(process->finished()).explanation, "unknown type");
        QVERIFY(QFile::remove(trigger));
        QCOMPARE(inside(sandbox, "cat file").out, "text");
        await(sandbox->stop());
    }

    void aGuestThatBreaksTheProtocolIsEnded()
    {
        using namespace wire;
        const std::string welcome = std::string(greeting) + encodeFrame(Type::Reply, 1, encode(Welcome()));
        for (const std::string &breach :
             {encodeFrame(Type::Reply, 99, ""), encodeFrame(Type::Spawn, 1, ""),
              encodeFrame(Type::Accepted, 1, ""), encodeFrame(Type::Changed, 0, "x")}) {
            m_folder->write("script", QByteArray::fromStdString(welcome + breach));
            const QString start = "cat " + m_folder->path("script") + "; cat >/dev/null";
            QVERIFY_CONTAINS(startError(custom({{"start", start}})), "makes no sense");
        }
    }

    void aWorkspaceMayLieInTmpOrBehindASymlink()
    {
        const QTemporaryDir inTmp("/tmp/paddock-test-XXXXXX");
        QFile::link(m_folder->path("work"), m_folder->path("link"));
        for (const QString &workspace : {inTmp.path(), m_folder->path("link")}) {
            const auto sandbox = Sandbox::create({.workspace = workspace});
            QCOMPARE(must(sandbox->write(workspace + "/new", "made")).size, 4);
            QCOMPARE(inside(sandbox, "cat new " + workspace + "/new").out, "mademade");
            QCOMPARE(must(loadFile(workspace + "/new")), "made");
            await(sandbox->stop());
        }
    }

    void aStartThatHangsCanBeCancelledStoppedOrTimeOut()
    {
        const auto sandbox = Sandbox::create(
            custom({{"create", "touch \"$PADDOCK_WORKSPACE/began\"; sleep 600"}, {"start", "true"}}));
        std::stop_source cancel;
        auto command = sandbox->run({.shellText = "true"}, cancel.get_token());
        auto starting = sandbox->start();
        waitUntil([&] { return m_folder->has("work/began"); });
        cancel.request_stop();
        QCOMPARE(await(std::move(command)).error().kind, Error::Kind::Cancelled);
        await(sandbox->stop());
        QVERIFY(!await(std::move(starting)));
        QCOMPARE(rows(), 0);

        QVERIFY_CONTAINS(startError(custom({{"start", "cat >/dev/null"}, {"timeoutSeconds", 1}})),
                         "within 1 s");
    }

    void aDriverThatCannotStartSaysWhy()
    {
        const QString work = m_folder->path("work");
        QVERIFY_CONTAINS(startError({.workspace = work + "/none"}), "is not a folder");
        QVERIFY_CONTAINS(startError({.workspace = work, .mounts = {{work + "-none"}}}),
                         "-none does not exist");
        QVERIFY_CONTAINS(startError({.workspace = work, .mounts = {{"/home"}}}), "/home cannot be");
        QVERIFY_CONTAINS(startError({.driver = "brwap", .workspace = work}), "no driver \"brwap\"");
        QVERIFY_CONTAINS(startError({.driver = "container", .workspace = work}), "drivers.container.image");
        QVERIFY_CONTAINS(startError({.driver = "ssh", .workspace = work}), "drivers.ssh.host");
        QVERIFY_CONTAINS(startError(custom({{"create", "echo no quota >&2; false"}, {"start", "true"}})),
                         "no quota");
        QVERIFY_CONTAINS(startError(custom({{"start", "echo paddock-guest protocol 99; cat >/dev/null"}})),
                         "another version");
        QCOMPARE(rows(), 0);

        const auto restore = qScopeGuard([path = qgetenv("PATH")] { qputenv("PATH", path); });
        m_folder->write("bin/bwrap",
                        "#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2; exit 1\n");
        QFile::setPermissions(m_folder->path("bin/bwrap"), QFile::ReadOwner | QFile::ExeOwner);
        qputenv("PATH", m_folder->path("bin").toUtf8());
        QVERIFY_CONTAINS(errorOf(await(probeDriver({}))), "AppArmor");
        QVERIFY_CONTAINS(errorOf(await(probeDriver({}))), programPath("paddock-apparmor") + "' add");
        QVERIFY(QFileInfo(programPath("paddock-apparmor")).isExecutable());
        qputenv("PATH", work.toUtf8());
        QVERIFY_CONTAINS(errorOf(await(probeDriver({}))), "apt install bubblewrap");
        QVERIFY_CONTAINS(errorOf(await(probeDriver({.driver = "files"}))), "apt install ripgrep");
    }

    void aContainerNeedsAnImageOfThisArchitecture()
    {
        const DriverFixture fixture("container");
        if (!fixture.skipReason().isEmpty())
            QSKIP(qPrintable(fixture.skipReason()));
        QCOMPARE(must(probeDriver(fixture.spec({}))), "runs commands with sh, isolated");

        SandboxSpec spec = fixture.spec(m_folder->path("work"));
        const QString foreign = spec.options["image"].toString() + "-foreign";
        spec.options["image"] = foreign;
        QVERIFY_CONTAINS(startError(spec), "podman pull " + foreign);
        runShell(m_folder->path(), "tar -cf image.tar work");
        fixture.podman({"import", "--arch=s390x", m_folder->path("image.tar"), foreign});
        const QString error = startError(spec);
        fixture.podman({"rmi", foreign});
        QVERIFY2(error.contains("CPU architecture s390x"), qPrintable(error));
    }

    void sshSaysWhatItFound()
    {
        const DriverFixture fixture("ssh");
        if (!fixture.skipReason().isEmpty())
            QSKIP(qPrintable(fixture.skipReason()));
        SandboxSpec spec = fixture.spec({});
        QVERIFY(describe(spec).remote && !describe(spec).isolating);
        QCOMPARE(must(probeDriver(spec)), "runs commands with bash, isolated");
        spec.options["bubblewrap"] = "off";
        QCOMPARE(must(probeDriver(spec)), "runs commands with bash, with no isolation");
        spec.options["workspace"] = m_folder->path("none");
        QVERIFY_CONTAINS(startError(spec), "On box: The workspace");
        spec.options["arguments"] = spec.options["arguments"].toArray() << "-oPubkeyAuthentication=no";
        QVERIFY_CONTAINS(startError(spec), "Permission denied");
    }

    void theSchemaStatesTheRealDefaults()
    {
        const QString file =
            qEnvironmentVariable("PADDOCK_SOURCE_DIR") + "/resources/core/schema/limits.json";
        QJsonObject stated = json(must(loadFile(file)))["properties"].toObject();
        stated["memoryBytes"] = QJsonObject{{"default", 0}}; // it depends on the machine
        stated.remove("checkTimeoutMs");                     // not the sandbox's
        for (QJsonValueRef property : stated)
            property = property.toObject().value("default");
        QCOMPARE(stated, toJson(Limits()));
    }

    void bubblewrapsArgumentsFollowFromTheSpec()
    {
        using Kind = layout::Place::Kind;
        const layout::Layout layout{.system = {{"/usr"}},
                                    .places = {{"/w", Kind::Writable}, {"/w/data", Kind::HiddenFolder}}};
        QCOMPARE(
            bubblewrapArguments({.limits = {.memoryBytes = 1000}}, layout, {}).join(' '),
            "--unshare-all --die-with-parent --as-pid-1 --new-session --cap-drop ALL --clearenv --proc /proc "
            "--dev /dev --perms 1777 --size 1000 --tmpfs /tmp --perms 1777 --size 1000 --tmpfs /dev/shm "
            "--ro-bind /usr /usr --bind /w /w --tmpfs /w/data "
            "--remount-ro / --remount-ro /dev --remount-ro /w/data --chdir / -- /run/paddock/paddock-guest");
        QVERIFY(bubblewrapArguments({.network = Network::On}, layout, {}).contains("--share-net"));
        QVERIFY(!bubblewrapArguments({.network = Network::Ask}, layout, {}).contains("--share-net"));
    }
};

int main(int argc, char **argv)
{
    const QCoreApplication application(argc, argv);
    if (argc == 4 && qstrcmp(argv[1], "--crash") == 0)
        holdSandboxAndCrash(argv[2], argv[3]);
    DriverLifecycleTest test;
    return QTest::qExec(&test, argc, argv);
}

#include "DriverLifecycleTest.moc"
