#include "core/undo/TaskSize.h"

#include "core/undo/Restoration.h"
#include "core/workspace/PrivateCopy.h"
#include "sandbox/drivers/HostPrograms.h"
#include "sandbox/layout/Git.h"
#include <map>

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

// What a check builds is not the agent's work.
QList<Change> agentsChanges(Branch branch, qint64 since)
{
    for (Event &event : branch) {
        if (event.is<event::Snapshot>() && event.data.value("cause") == nameOf(SnapshotCause::Call) &&
            (event.id < since || event.data.value("key").toString().startsWith(event::Checked::keyPrefix)))
            event.data["cause"] = nameOf(SnapshotCause::User);
    }
    return changesFor(branch, {UndoRequest::Scope::Thread}).changes;
}

TaskSize measure(Journal &journal, const Paths &paths, const Thread &thread, qint64 since)
{
    TaskSize size{thread.head};
    const Branch branch = readBranch(journal, thread.head);
    const QList<Change> changes = agentsChanges(branch, since);
    if (changes.isEmpty())
        return size;
    Store store(paths.snapshots().toStdString());
    const Hash after = storedRoot(store, snapshotsIn(branch).last().root);
    std::map<std::string, std::pair<snapshots::MaybeEntry, snapshots::MaybeEntry>> files;
    std::string names;
    forEachChange(store, withoutChanges(store, after, changes).root, after, snapshots::GitFolders::PassOver,
                  [&](const std::string &path, const auto &was, const auto &is) {
                      files[path] = {was, is};
                      names += "./" + path + '\0';
                  });
    size.isUnapplied = !files.empty() && !thread.settings.origin.isEmpty() &&
                       !hasGoneHome(store, branch, basesOf(paths, thread.settings.workspace), after);
    distrustProgramsIn(thread.settings.workspace);
    const layout::Git git(trustedSearchPath().toStdString());
    for (const std::string &ignored : git.lines(
             {"-C", thread.settings.workspace.toStdString(), "check-ignore", "-z", "--stdin"}, '\0', names))
        files.erase(ignored.substr(std::min<size_t>(2, ignored.size())));
    const auto bytesOf = [&](const snapshots::MaybeEntry &entry) {
        const bool counts = snapshots::isKind(entry, scan::Kind::File) && entry->size <= maxCountedFileBytes;
        return counts ? QByteArray::fromStdString(contentOf(store, *entry)) : QByteArray();
    };
    for (const auto &[path, sides] : files) {
        const TextDiff diff = ++size.files > maxCountedFiles
                                  ? TextDiff()
                                  : diffText(bytesOf(sides.first), bytesOf(sides.second), 0);
        size.added += diff.added;
        size.removed += diff.removed;
    }
    return size;
}

} // namespace

Result<TaskSize> measureTask(Journal &journal, const Paths &paths, const Thread &thread, qint64 since)
{
    return snapshots::attempt([&] { return measure(journal, paths, thread, since); });
}

} // namespace paddock
