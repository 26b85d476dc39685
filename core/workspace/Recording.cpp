#include "core/workspace/Recording.h"

#include "base/System.h"
#include "sandbox/snapshots/Attribution.h"

namespace paddock::undo {

namespace {

constexpr qsizetype filesPerEvent = 20;

// The changed files in which there may be new secrets.
struct Suspects {
    secrets::Screen screen;
    wire::Strings paths;
    bool areAll = false;

    void report(secrets::Finder &finder) const { areAll ? finder.noteChanged(paths) : finder.expire(); }
};

QString lastRoot(const ThreadState &thread)
{
    const QList<event::Snapshot> &earlier = thread.timeline().snapshots();
    return earlier.isEmpty() ? QString() : earlier.last().root;
}

event::Snapshot withChanges(Store &store, event::Snapshot snapshot, const QString &previous, const Hash &root,
                            Suspects &suspects)
{
    snapshot.id = randomId();
    snapshot.root = rootText(root);
    suspects.areAll = previous == snapshot.root;
    if (previous.isEmpty() || previous == snapshot.root)
        return snapshot;
    bool changesGit = false;
    const auto count = [&](const std::string &path, const auto &before, const auto &after) {
        if (scan::isGitName(layout::nameIn(path)) &&
            (snapshots::isKind(before, scan::Kind::Folder) || snapshots::isKind(after, scan::Kind::Folder))) {
            changesGit = true;
            return;
        }
        if (after && suspects.screen.isOfInterest(path))
            suspects.paths.push_back(path);
        ++(!before ? snapshot.added : after ? snapshot.changed : snapshot.deleted);
        if (snapshot.files.size() < filesPerEvent)
            snapshot.files.append({QString::fromStdString(path), !before ? "added"
                                                                 : after ? "changed"
                                                                         : "deleted"});
    };
    try {
        if (store.has(rootHash(previous))) {
            forEachChange(store, rootHash(previous), root, snapshots::GitFolders::AsOneChange, count);
            suspects.areAll = true;
        }
        if (const QStringList moves = changesGit ? listMoves(store, rootHash(previous), root) : QStringList();
            !moves.isEmpty())
            snapshot.moves = moves.mid(0, filesPerEvent);
    } catch (const scan::Damage &) {
        return snapshot; // an older snapshot's damage must not cost this one
    }
    return snapshot;
}

} // namespace

event::Snapshot describeSnapshot(Store &store, event::Snapshot snapshot, const QString &previous,
                                 const Hash &root)
{
    for (const snapshots::Entry &entry : entriesOf(store, root))
        snapshot.leftOut += static_cast<qint64>(entry.leftOutCount());
    Suspects unused;
    return withChanges(store, std::move(snapshot), previous, root, unused);
}

Task<Result<event::Snapshot>> recordPresent(ThreadState &thread, secrets::Finder &finder,
                                            std::shared_ptr<Access> access, event::Snapshot snapshot,
                                            std::optional<std::set<std::string>> written)
{
    const QString previous = lastRoot(thread);
    if (thread.timeline().snapshots().isEmpty())
        snapshot = {.cause = SnapshotCause::First, .label = snapshot.label};
    Suspects suspects{finder.screen()};
    std::optional<event::Snapshot> others;
    const auto taken = co_await snapshots::attemptOnWorker([&] {
        const scan::Scanned scanned = access->scanAfter(previous, snapshot.cause == SnapshotCause::Call);
        snapshot.leftOut = static_cast<qint64>(scanned.leftOut);
        Store &store = access->store();
        const auto split = snapshots::attempt([&] {
            return written ? rootText(withOthersChanges(store, storedRoot(store, previous), scanned.root,
                                                        *written))
                           : previous;
        });
        if (split && *split != previous && !previous.isEmpty()) {
            store.commit();
            others = withChanges(store, {.cause = SnapshotCause::User, .leftOut = snapshot.leftOut}, previous,
                                 rootHash(*split), suspects);
        }
        return withChanges(store, snapshot, others ? others->root : previous, scanned.root, suspects);
    });
    suspects.report(finder);
    if (const auto recorded = taken && others ? thread.record(*others) : success(); !recorded)
        co_return fail(recorded.error());
    if (!taken || (taken->cause == SnapshotCause::User && taken->root == previous))
        co_return taken;
    const auto recorded = thread.record(*taken);
    if (taken->root != previous)
        emit thread.notifier().filesChanged(thread.id());
    co_return recorded.map([&] { return *taken; });
}

Task<Result<>> notePresent(ThreadState &thread, secrets::Finder &finder, std::shared_ptr<Access> access)
{
    Suspects suspects{finder.screen()};
    const auto scanned = co_await snapshots::attemptOnWorker([&, previous = lastRoot(thread)] {
        withChanges(access->store(), {}, previous, access->scan().root, suspects);
    });
    suspects.report(finder);
    co_return scanned;
}

} // namespace paddock::undo
