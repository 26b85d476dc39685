#include "core/undo/TaskSize.h"

#include "core/undo/Restoration.h"
#include "core/workspace/PrivateCopy.h"

namespace paddock {

using namespace undo;

namespace {

constexpr uint64_t maxCountedFileBytes = 1 << 20;
constexpr qint64 maxCountedFiles = 2000;

bool hasGoneHome(Store &store, const Branch &branch, const QList<Base> &bases, const Hash &files)
{
    QStringList roots{bases.value(bases.size() - 1).root};
    for (const Event &event : branch) {
        if (event.is<event::Notice>() && event.data.contains("broughtHome"))
            roots.append(event.data["broughtHome"].toString());
    }
    return std::ranges::any_of(roots, [&](const QString &root) {
        return store.has(rootHash(root)) && listChanges(store, rootHash(root), files).isEmpty();
    });
}

TaskSize measure(Journal &journal, const Paths &paths, const Thread &thread)
{
    TaskSize size{thread.head};
    Branch branch = readBranch(journal, thread.head);
    for (Event &event : branch) { // what a check builds is not the agent's work
        if (event.is<event::Snapshot>() &&
            event.data.value("key").toString().startsWith(event::Checked::keyPrefix))
            event.data["cause"] = nameOf(SnapshotCause::User);
    }
    const QList<Change> changes = changesFor(branch, {UndoRequest::Scope::Thread}).changes;
    if (changes.isEmpty())
        return size;
    Store store(paths.snapshots().toStdString());
    const Hash after = storedRoot(store, snapshotsIn(branch).last().root);
    const auto bytesOf = [&](const snapshots::MaybeEntry &entry) {
        const bool counts = snapshots::isKind(entry, scan::Kind::File) && entry->size <= maxCountedFileBytes;
        return counts ? QByteArray::fromStdString(contentOf(store, *entry)) : QByteArray();
    };
    forEachChange(store, withoutChanges(store, after, changes).root, after, snapshots::GitFolders::PassOver,
                  [&](const std::string &, const auto &was, const auto &is) {
                      const TextDiff diff = ++size.files > maxCountedFiles
                                                ? TextDiff()
                                                : diffText(bytesOf(was), bytesOf(is), 0);
                      size.added += diff.added;
                      size.removed += diff.removed;
                  });
    size.isUnapplied = size.files > 0 && !thread.settings.origin.isEmpty() &&
                       !hasGoneHome(store, branch, basesOf(paths, thread.settings.workspace), after);
    return size;
}

} // namespace

Result<TaskSize> measureTask(Journal &journal, const Paths &paths, const Thread &thread)
{
    return snapshots::attempt([&] { return measure(journal, paths, thread); });
}

} // namespace paddock
