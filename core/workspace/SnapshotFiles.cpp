#include "core/workspace/SnapshotFiles.h"

#include "core/text/secrets/ScreenedDiff.h"
#include "core/workspace/Naming.h"
#include "sandbox/layout/Collection.h"
#include "sandbox/snapshots/Attempt.h"
#include "sandbox/snapshots/Patch.h"

namespace paddock {

using namespace undo;
using snapshots::Entry;
using snapshots::isKind;
using snapshots::Kind;
using snapshots::MaybeEntry;

namespace {

template <typename Work>
auto readingStore(const Paths &paths, Work work)
{
    return snapshots::attemptOnWorker([folder = paths.snapshots().toStdString(), work] {
        Store store(folder);
        return work(store);
    });
}

Entry entryOfKind(Store &store, const QString &root, const QString &path, bool folder)
{
    const MaybeEntry entry = entryAt(store, storedRoot(store, root), pathBytes(path));
    if (isKind(entry, Kind::LeftOut))
        throw Error{QString("%1 is left out of snapshots: %2.").arg(path, describeEntry({}, *entry).reason),
                    Error::Kind::NotFound};
    if (!entry || isKind(entry, Kind::Folder) != folder)
        throw Error{QString("This snapshot has no %1 %2.").arg(folder ? "folder" : "file", path),
                    Error::Kind::NotFound};
    return *entry;
}

secrets::Screen screenWith(Store &store, const secrets::Screen &screen, const Hash &from, const Hash &to)
{
    constexpr size_t maxBytes = 32 << 20;
    wire::Collect::Reply files;
    size_t bytes = 0;
    const auto add = [&](const std::string &path, const MaybeEntry &entry) {
        const bool hasRoom = bytes < maxBytes || screen.holdsSecrets(path);
        if (isKind(entry, Kind::File) && hasRoom && screen.isOfInterest(path)) {
            files.push_back({path, contentOf(store, *entry, layout::maxCollectedFileBytes)});
            bytes += files.back().bytes.size();
        }
    };
    for (const Hash &root : {from, to}) {
        for (const Entry &entry : entriesOf(store, root))
            add(entry.name, entry);
    }
    forEachChange(store, from, to, snapshots::GitFolders::PassOver,
                  [&](const std::string &path, const MaybeEntry &before, const MaybeEntry &after) {
                      add(path, before);
                      add(path, after);
                  });
    return screen.withFiles(files);
}

} // namespace

Task<Result<QList<SnapshotEntry>>> listSnapshotFolder(Paths paths, QString root, QString folder)
{
    return readingStore(paths, [=](Store &store) {
        QList<SnapshotEntry> entries;
        for (const Entry &entry : entriesOf(store, entryOfKind(store, root, folder, true).hash))
            entries.append(describeEntry(scan::joined(pathBytes(folder), entry.name), entry));
        entries.removeIf([](const SnapshotEntry &entry) { return entry.path == layout::outsideGitName; });
        return entries;
    });
}

Task<Result<QByteArray>> readSnapshotFile(Paths paths, QString root, QString path, qint64 limit)
{
    return readingStore(paths, [=](Store &store) {
        return QByteArray::fromStdString(contentOf(store, entryOfKind(store, root, path, false), limit));
    });
}

Task<Result<QList<SnapshotChange>>> snapshotChanges(Paths paths, QString fromRoot, QString toRoot)
{
    return readingStore(paths, [=](Store &store) {
        return listChanges(store, storedRoot(store, fromRoot), storedRoot(store, toRoot));
    });
}

Task<Result<QStringList>> snapshotMoves(Paths paths, QString fromRoot, QString toRoot)
{
    return readingStore(paths, [=](Store &store) {
        return listMoves(store, storedRoot(store, fromRoot), storedRoot(store, toRoot));
    });
}

Task<Result<secrets::Screen>> screenBetween(Paths paths, secrets::Screen screen, QString fromRoot,
                                            QString toRoot)
{
    return readingStore(paths, [=](Store &store) {
        return screenWith(store, screen, storedRoot(store, fromRoot), storedRoot(store, toRoot));
    });
}

Task<Result<QStringList>> writeSnapshotPatch(Paths paths, secrets::Screen screen, QString fromRoot,
                                             QString toRoot, std::function<void(const QByteArray &)> write)
{
    return readingStore(paths, [=](Store &store) {
        const Hash from = storedRoot(store, fromRoot);
        const Hash to = storedRoot(store, toRoot);
        const secrets::Screen whole = screenWith(store, screen, from, to);
        QStringList hidden;
        writePatch(store, from, to, write, [&](const std::string &path, const auto &...sidesAndPatch) {
            QByteArray shown = secrets::screenedPatch(whole, path, sidesAndPatch...);
            if (shown.startsWith('#'))
                hidden.append(pathText(path));
            return shown;
        });
        return hidden;
    });
}

Task<Result<QList<SnapshotEntry>>> leftOutOfSnapshot(Paths paths, QString root)
{
    return readingStore(paths, [=](Store &store) {
        QList<SnapshotEntry> entries;
        forEachLeftOut(store, storedRoot(store, root), [&](const std::string &path, const Entry &entry) {
            entries.append(describeEntry(path, entry));
        });
        return entries;
    });
}

Task<Result<QString>> rootWithVersions(Paths paths, QString root, QMap<QString, QString> rootByPath)
{
    return readingStore(paths, [=](Store &store) {
        Hash mixed = storedRoot(store, root);
        for (auto version = rootByPath.cbegin(); version != rootByPath.cend(); ++version) {
            const std::string path = pathBytes(version.key());
            if (!store.has(rootHash(*version)))
                continue;
            if (const MaybeEntry entry = entryAt(store, rootHash(*version), path))
                mixed = withEntry(store, mixed, path, entry);
            else if (entryAt(store, mixed, path))
                mixed = withoutFile(store, mixed, path);
        }
        store.commit();
        return rootText(mixed);
    });
}

Task<Result<QList<event::Snapshot>>> snapshotsThatChanged(Paths paths, QList<event::Snapshot> snapshots,
                                                          QString path)
{
    return readingStore(paths, [=](Store &store) {
        QList<event::Snapshot> found;
        QString lastRoot;
        MaybeEntry last;
        for (const event::Snapshot &snapshot : snapshots) {
            if (snapshot.root == lastRoot || !store.has(rootHash(snapshot.root)))
                continue;
            const MaybeEntry entry = entryAt(store, rootHash(snapshot.root), pathBytes(path));
            if (!lastRoot.isEmpty() && !snapshots::areSame(entry, last))
                found.append(snapshot);
            last = entry;
            lastRoot = snapshot.root;
        }
        return found;
    });
}

} // namespace paddock
