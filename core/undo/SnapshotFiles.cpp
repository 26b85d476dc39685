#include "core/undo/SnapshotFiles.h"

#include "core/undo/Naming.h"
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

} // namespace

Task<Result<QList<SnapshotEntry>>> listSnapshotFolder(Paths paths, QString root, QString folder)
{
    return readingStore(paths, [=](Store &store) {
        QList<SnapshotEntry> entries;
        for (const Entry &entry : entriesOf(store, entryOfKind(store, root, folder, true).hash))
            entries.append(describeEntry(scan::joined(pathBytes(folder), entry.name), entry));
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

Task<Result<>> writeSnapshotPatch(Paths paths, QString fromRoot, QString toRoot,
                                  std::function<void(const QByteArray &)> write)
{
    return readingStore(paths, [=](Store &store) {
        writePatch(store, storedRoot(store, fromRoot), storedRoot(store, toRoot), write);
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
