#include "base/System.h"
#include "sandbox/snapshots/TreeMerge.h"
#include "tests/support/sandbox/FolderDump.h"
#include "tests/support/sandbox/SnapshotRig.h"

#include <fcntl.h>
#include <filesystem>
#include <fstream>
#include <random>
#include <sys/stat.h>

using namespace paddock;
using namespace paddock::snapshots;
using namespace paddock::test;
namespace fs = std::filesystem;

namespace {

// Changes a folder at random. A change that does not fit what it meets is simply not made.
class Mutator {
public:
    Mutator(const QString &folder, unsigned seed) : m_top(folder.toStdString()), m_random(seed) {}

    size_t below(size_t limit) { return m_random() % limit; }

    void mutate()
    {
        const fs::path old = existing();
        const fs::path fresh = anyFolder() / name();
        std::error_code ignored;
        switch (below(13)) {
        case 0:
        case 1:
            return write(fresh, content());
        case 2:
            return write(old, content());
        case 3:
            return void(fs::create_directory(fresh, ignored));
        case 4:
            return fs::create_symlink(below(2) ? "../" + name() : "/nowhere/" + name(), fresh, ignored);
        case 5:
            return void(fs::remove_all(old, ignored));
        case 6:
            return fs::rename(old, fresh, ignored);
        case 7:
            return changeMode(old);
        case 8:
            return swapKind(old);
        case 9:
            return rewriteUnseen(old);
        case 10:
            return fs::create_hard_link(old, fresh, ignored);
        case 11:
            return fill(anyFolder());
        default:
            fs::create_directories(fresh / name() / name(), ignored);
        }
    }

    // More events than the kernel queues. Two names take turns, since it merges repeated ones.
    void overflowWatches()
    {
        const int queued = loadFile("/proc/sys/fs/inotify/max_queued_events").value_or("").trimmed().toInt();
        const std::array noise{m_top / "noise-a", m_top / "noise-b"};
        for (const fs::path &path : noise)
            write(path, "");
        for (int count = 0; count < std::min(queued, 100'000) + 10; ++count)
            utimensat(AT_FDCWD, noise[count % 2].c_str(), nullptr, AT_SYMLINK_NOFOLLOW);
    }

private:
    std::string name()
    {
        static const std::array<std::string, 14> names{"a",          "b",
                                                       "A",          "src",
                                                       "with space", "new\nline",
                                                       "caf\xe9",    "\xf0\x9f\x90\x8e",
                                                       "-rf",        "\"q\\",
                                                       ".hidden",    "\xef\xbb\xbfmark",
                                                       "...",        std::string(255, 'n')};
        return names[below(names.size())];
    }

    std::string content()
    {
        const std::array<size_t, 5> large{scan::chunkBytes - 1, scan::chunkBytes, scan::chunkBytes + 1,
                                          2 * scan::chunkBytes, 0};
        std::string bytes(below(12) == 0 ? large[below(large.size())] : below(300), 'x');
        for (size_t index = 0; index < bytes.size(); index += 1 + bytes.size() / 100)
            bytes[index] = static_cast<char>(m_random());
        return bytes;
    }

    fs::path pick(bool onlyFolders)
    {
        std::vector<fs::path> paths{onlyFolders ? m_top : m_top / "absent"};
        for (const fs::directory_entry &entry : fs::recursive_directory_iterator(m_top)) {
            const bool isFiller = entry.path().filename().string().starts_with("filler");
            if (onlyFolders ? fs::is_directory(entry.symlink_status()) : !isFiller || below(40) == 0)
                paths.push_back(entry);
        }
        std::ranges::sort(paths, {}, &fs::path::native);
        return paths[below(paths.size())];
    }
    fs::path existing() { return pick(false); }
    fs::path anyFolder() { return pick(true); }

    static void write(const fs::path &path, const std::string &bytes)
    {
        if (!fs::is_symlink(fs::symlink_status(path)))
            std::ofstream(path, std::ios::binary) << bytes;
    }

    void changeMode(const fs::path &path)
    {
        const fs::file_status status = fs::symlink_status(path);
        if (!fs::is_symlink(status))
            chmod(path.c_str(),
                  (fs::is_directory(status) ? 0700 : 0400) | below(01000) | (below(8) == 0 ? 01000 : 0));
    }

    void swapKind(const fs::path &path)
    {
        const bool wasFolder = fs::is_directory(fs::symlink_status(path));
        fs::remove_all(path);
        if (!wasFolder || below(2))
            fs::create_directory(path);
        write(fs::is_directory(path) ? path / name() : path, content());
    }

    // The same size and the same modification time.
    void rewriteUnseen(const fs::path &path)
    {
        struct stat info{};
        if (lstat(path.c_str(), &info) != 0 || !S_ISREG(info.st_mode))
            return;
        write(path, std::string(info.st_size, static_cast<char>(m_random())));
        utimensat(AT_FDCWD, path.c_str(), std::array{info.st_atim, info.st_mtim}.data(), 0);
    }

    // Around the size at which a folder's page splits.
    void fill(const fs::path &folder)
    {
        for (size_t count = below(3) == 0 ? 55 + below(20) : 3; count > 0; --count)
            write(folder / ("filler" + std::to_string(count)), std::to_string(below(3)));
    }

    fs::path m_top;
    std::mt19937 m_random;
};

} // namespace

class SnapshotPropertyTest : public QObject {
    Q_OBJECT

private slots:
    void incrementalEqualsFullAndRestoresAreExact_data()
    {
        QTest::addColumn<int>("seed");
        const int seeds = std::max(6, qEnvironmentVariableIntValue("PADDOCK_TEST_SEEDS"));
        for (int seed = 1; seed <= seeds; ++seed)
            QTest::addRow("seed %d", seed) << seed;
    }

    // By seed: plenty of watches, too few, or behind a socket.
    void incrementalEqualsFullAndRestoresAreExact()
    {
        QFETCH(int, seed);
        SnapshotRig rig({.maxWatches = seed % 3 == 1 ? 3U : 1000U}, seed % 3 == 2);
        Mutator mutator(rig.folder.path(), seed);
        std::vector<std::pair<Hash, QStringList>> history;
        for (int round = 0; round < 40; ++round) {
            if (round == 20)
                mutator.overflowWatches();
            if (round == 30)
                rig.reopen();
            for (size_t changes = 1 + mutator.below(5); changes > 0; --changes)
                mutator.mutate();
            const Hash root = rig.scan().root;
            QVERIFY2(root == rig.scanFromScratch(), qPrintable(QString::number(round)));
            history.emplace_back(root, dumpFolder(rig.folder.path()));
            if (mutator.below(4) != 0)
                continue;
            const auto &[target, dump] = history[mutator.below(history.size())];
            rig.restore(target);
            QCOMPARE(dumpFolder(rig.folder.path()), dump);
            QVERIFY(rig.scan().root == target);
        }
    }

    void aChangeCutOffAtAnyStepCanBeFinishedOrTakenBack_data()
    {
        incrementalEqualsFullAndRestoresAreExact_data();
    }

    void aChangeCutOffAtAnyStepCanBeFinishedOrTakenBack()
    {
        QFETCH(int, seed);
        SnapshotRig rig;
        Mutator mutator(rig.folder.path(), seed);
        std::array<Hash, 2> roots;
        for (Hash &root : roots) {
            for (int count = 0; count < 25; ++count)
                mutator.mutate();
            root = rig.scan().root;
        }
        for (int round = 0; round < 6; ++round) {
            Store store(rig.storePath());
            const Hash from = rig.scan().root;
            const Hash to = roots[from == roots[0]];
            std::vector<scan::Step> steps = rig.workspace().stage(store, from, to);
            steps.resize(mutator.below(steps.size()));
            rig.workspace().commit(steps);

            const bool forward = round % 2 == 0;
            const Hash result =
                completeChange(store, forward ? from : to, forward ? to : from, rig.scan().root);
            store.commit();
            rig.moveTo(result);
            QVERIFY(rig.scanFromScratch() == (forward ? to : from));
        }
    }

    void anyBytesAreAPageOrAreRefused()
    {
        SnapshotRig rig;
        for (int index = 0; index < 10; ++index)
            rig.folder.write(QString("f%1").arg(index), "x");
        const Hash root = rig.scan().root;
        const std::string page = Store(rig.storePath()).get(root);
        std::mt19937 random(1);
        int refused = 0;
        for (int round = 0; round < 3000; ++round) {
            std::string bytes = page.substr(0, round % 2 ? page.size() : 1 + random() % page.size());
            bytes[random() % bytes.size()] = std::array{'/', '\0', '\xff', '.', 'B'}[random() % 5];
            try {
                for (const Entry &entry : scan::parsePage(bytes).entries)
                    QVERIFY(entry.name.find('/') == std::string::npos && entry.name != "..");
            } catch (const scan::Damage &) {
                ++refused;
            }
        }
        QVERIFY(refused > 1000);
    }
};

QTEST_GUILESS_MAIN(SnapshotPropertyTest)
#include "SnapshotPropertyTest.moc"
