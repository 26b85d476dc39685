#include "sandbox/snapshots/Attempt.h"
#include "tests/support/sandbox/FolderDump.h"
#include "tests/support/sandbox/SnapshotRig.h"

#include <QRandomGenerator>
#include <csignal>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

using namespace paddock;
using namespace paddock::snapshots;
using namespace paddock::test;

namespace {

QByteArray noise(int size, quint32 seed)
{
    QByteArray bytes(size, '\0');
    QRandomGenerator(seed).fillRange(reinterpret_cast<quint32 *>(bytes.data()), size / 4);
    return bytes;
}

void writeMany(const Folder &folder, int count)
{
    for (int index = 0; index < count; ++index)
        folder.write(QString("many/%1").arg(index), QByteArray::number(index));
}

// Files that have only just been written are read again, whatever the stat cache says.
void letFilesSettle(const Folder &folder)
{
    const QDateTime written = QFileInfo(folder.path("many")).lastModified();
    waitUntil([&] { return written.msecsTo(QDateTime::currentDateTime()) > 100; });
}

// This process remembers one store, so using another makes it read the first anew.
void forgetStore()
{
    const Folder other;
    const Store store(other.path().toStdString());
}

// Fails writes past a size, as a full disk does.
auto limitFileSize(rlim_t bytes)
{
    rlimit before{};
    getrlimit(RLIMIT_FSIZE, &before);
    std::ignore = std::signal(SIGXFSZ, SIG_IGN);
    const rlimit limited{bytes, before.rlim_max};
    setrlimit(RLIMIT_FSIZE, &limited);
    return qScopeGuard([before] { setrlimit(RLIMIT_FSIZE, &before); });
}

} // namespace

class SnapshotStoreTest : public QObject {
    Q_OBJECT

private slots:
    void costAndStorageFollowTheChange()
    {
        SnapshotRig rig;
        writeMany(rig.folder, 3000);
        letFilesSettle(rig.folder);
        QCOMPARE(rig.scan().hashed, 3000U);
        QCOMPARE(rig.scan().visited, 0U);

        rig.reopen();
        QCOMPARE(rig.scan().hashed, 0U);

        const qint64 before = rig.storedBytes();
        rig.folder.write("many/7", "changed");
        QCOMPARE(rig.scan().visited, 2U);
        QVERIFY(rig.storedBytes() - before < 3000);
    }

    void reopeningALargeTreeFindsEachChange()
    {
        SnapshotRig rig;
        runShell(rig.folder.path(),
                 "for d in $(seq 50); do mkdir -p $d/in; (cd $d/in; seq 100 | xargs touch); done");
        writeMany(rig.folder, 3000);
        letFilesSettle(rig.folder);
        rig.scan();
        rig.reopen();
        runShell(rig.folder.path(),
                 "echo a > 1/in/1; rm 2/in/2; mv 3 moved; mv 4/in 4/x; ln -s x 4/in; rm -r 5/in; "
                 "touch 5/in 6/new 7/CACHEDIR.TAG; ln 8/in/8 9/link; chmod +x 10/in/1");
        QVERIFY(rig.scan().root == rig.scanFromScratch());
        runShell(rig.folder.path(), "echo a | tee */in/50");
        QVERIFY(rig.scan().root == rig.scanFromScratch());
    }

    void aLargeFileGrowsTheStoreByItsChangedPiece()
    {
        SnapshotRig rig;
        rig.folder.write("log", noise(4 << 20, 1));
        rig.scan();
        const qint64 before = rig.storedBytes();
        runShell(rig.folder.path(), "echo more >> log");
        rig.scan();
        QVERIFY(rig.storedBytes() - before < 2000);
    }

    void seesWritesThatRaiseNoEvent()
    {
        SnapshotRig rig;
        rig.folder.write("linked", "old");
        rig.folder.write("sub/mapped", "old");
        runShell(rig.data.path(), "ln " + rig.folder.path("linked") + " outside");
        const scan::Descriptor file(open(qPrintable(rig.folder.path("sub/mapped")), O_RDWR));
        auto *const mapping = static_cast<char *>(mmap(nullptr, 3, PROT_WRITE, MAP_SHARED, *file, 0));
        mapping[0] = 'a';
        rig.scan();

        rig.data.write("outside", "new");
        mapping[0] = 'b';
        QVERIFY(rig.scan({.mapped = {"sub/mapped"}}).root == rig.scanFromScratch());
        mapping[0] = 'c';
        QVERIFY(rig.scan().root == rig.scanFromScratch());
        munmap(mapping, 3);
    }

    void neverFollowsALinkThatIsSwappedIn()
    {
        SnapshotRig rig;
        rig.data.write("outside/file", "not of this workspace");
        rig.folder.write("sub/file", "inside");
        const Hash first = rig.scan().root;
        runShell(rig.folder.path(), "echo edit > sub/file; ln -s " + rig.data.path("outside") + " link");
        {
            const std::jthread swapper([&](const std::stop_token &stop) {
                while (!stop.stop_requested()) {
                    renameat2(AT_FDCWD, qPrintable(rig.folder.path("sub")), AT_FDCWD,
                              qPrintable(rig.folder.path("link")), RENAME_EXCHANGE);
                    std::this_thread::yield();
                }
            });
            for (int round = 0; round < 200; ++round)
                rig.scan({.full = true});
        }
        QVERIFY(!Store(rig.storePath()).has(scan::hashOf("not of this workspace")));

        runShell(rig.folder.path(), "rm -r sub link; mkdir sub; echo edit > sub/file");
        Store store(rig.storePath());
        const auto steps = rig.workspace().stage(store, rig.scan().root, first);
        runShell(rig.folder.path(), "rm -r sub; ln -s " + rig.data.path("outside") + " sub");
        QVERIFY(!attempt([&] { rig.workspace().commit(steps); }));
        QCOMPARE(rig.data.read("outside/file"), "not of this workspace");
    }

    void aTornTailAndALostIndexCostNothing_data()
    {
        QTest::addColumn<QString>("accident");
        QTest::newRow("torn tail") << "head -c 60 1.pack >> 1.pack.part; cat 1.pack.part >> 1.pack; head -c "
                                      "9000 /dev/zero >> 1.pack";
        QTest::newRow("no index") << "rm index";
        QTest::newRow("short index") << "truncate -s 1000 index";
        QTest::newRow("damaged index") << "dd if=/dev/zero of=index bs=1000 seek=1 count=20 conv=notrunc";
        QTest::newRow("damaged cache") << "dd if=/dev/zero of=../cache bs=100 seek=1 count=1 conv=notrunc";
    }

    void aTornTailAndALostIndexCostNothing()
    {
        QFETCH(QString, accident);
        SnapshotRig rig;
        writeMany(rig.folder, 2100);
        const Hash first = rig.scan().root;
        rig.reopen();
        forgetStore();
        runShell(rig.data.path("store"), accident);
        rig.folder.write("many/1", "later");
        const Hash second = rig.scan().root;
        QVERIFY(second == rig.scanFromScratch());

        forgetStore();
        Store store(rig.storePath());
        for (const Entry &entry : entriesOf(store, entryAt(store, first, "many")->hash))
            QVERIFY(contentOf(store, entry) == entry.name);
        QVERIFY(contentOf(store, *entryAt(store, second, "many/1")) == "later");
    }

    void refusesTheStoreOfANewerVersion()
    {
        SnapshotRig rig;
        rig.scan();
        runShell(rig.data.path("store"), "printf 9 | dd of=index bs=1 seek=12 conv=notrunc");
        QVERIFY_CONTAINS(errorOf(attempt([&] { rig.scan(); })), "newer Paddock");
    }

    void aDamagedObjectStopsARestoreBeforeAnyFileIsTouched()
    {
        SnapshotRig rig;
        rig.folder.write("a", "first");
        rig.folder.write("z", "precious");
        const Hash first = rig.scan().root;
        runShell(rig.folder.path(), "echo second > a; rm z");
        const QStringList before = dumpFolder(rig.folder.path());
        rig.data.write("store/1.pack", rig.data.read("store/1.pack").replace("precious", "precioux"));

        QVERIFY_CONTAINS(errorOf(attempt([&] { rig.restore(first); })), "is damaged");
        QCOMPARE(dumpFolder(rig.folder.path()), before);

        // The same bytes, met again, mend the old snapshot.
        rig.folder.write("elsewhere", "precious");
        rig.restore(first);
        QCOMPARE(rig.folder.read("z"), "precious");
    }

    void aFullDiskFailsCleanly_data()
    {
        QTest::addColumn<bool>("remote");
        QTest::newRow("local") << false;
        QTest::newRow("remote") << true;
    }

    void aFullDiskFailsCleanly()
    {
        QFETCH(bool, remote);
        SnapshotRig rig({}, remote);
        rig.folder.write("a", "first");
        rig.folder.write("large", noise(200'000, 1));
        {
            const auto limit = limitFileSize(100'000);
            QVERIFY_CONTAINS(errorOf(attempt([&] { rig.scan(); })), "Cannot write");
        }
        const Hash first = rig.scan().root;
        runShell(rig.folder.path(), "echo second > a; rm large");
        rig.scan();
        const QStringList before = dumpFolder(rig.folder.path());
        {
            const auto limit = limitFileSize(100'000);
            QVERIFY_CONTAINS(errorOf(attempt([&] { rig.moveTo(first); })), "Cannot write");
        }
        QCOMPARE(dumpFolder(rig.folder.path()), before);
        rig.restore(first);
        QCOMPARE(rig.folder.read("large"), noise(200'000, 1));
    }

    void gcFreesOnlyWhatIsUnreachable()
    {
        SnapshotRig rig;
        writeMany(rig.folder, 200);
        rig.folder.write("kept", noise(600'000, 1));
        const Hash kept = rig.scan().root;
        const QStringList dump = dumpFolder(rig.folder.path());
        rig.folder.write("unrecorded", noise(600'000, 2));
        rig.scan();
        {
            Store store(rig.storePath(), FileLock::Mode::Exclusive);
            const qint64 before = rig.storedBytes();
            QVERIFY(store.keepOnly(reachableFrom(store, {kept}), true).bytes > 600'000);
            QCOMPARE(rig.storedBytes(), before);
            const auto freed = store.keepOnly(reachableFrom(store, {kept}), false);
            QCOMPARE(rig.storedBytes(), before - qint64(freed.bytes));
            QCOMPARE(store.keepOnly(reachableFrom(store, {kept}), false).bytes, 0U);
        }
        // The scanner must not go on believing that the dropped file is stored.
        const Hash again = rig.scan().root;
        runShell(rig.folder.path(), "rm -r ./*");
        rig.restore(kept);
        QCOMPARE(dumpFolder(rig.folder.path()), dump);
        rig.restore(again);
        QCOMPARE(rig.folder.read("unrecorded"), noise(600'000, 2));
    }
};

QTEST_GUILESS_MAIN(SnapshotStoreTest)
#include "SnapshotStoreTest.moc"
