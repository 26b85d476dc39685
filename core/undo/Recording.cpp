#include "core/undo/Recording.h"

#include "core/agent/Engine.h"
#include "core/agent/Session.h"
#include "sandbox/base/System.h"

namespace paddock::undo {

namespace {

constexpr qsizetype filesPerEvent = 20;

event::Snapshot withChanges(Store &store, event::Snapshot snapshot, const QString &previous, const Hash &root)
{
    snapshot.id = randomId();
    snapshot.root = rootText(root);
    if (previous.isEmpty() || previous == snapshot.root)
        return snapshot;
    const auto count = [&](const std::string &path, const auto &before, const auto &after) {
        ++(!before ? snapshot.added : after ? snapshot.changed : snapshot.deleted);
        if (snapshot.files.size() < filesPerEvent)
            snapshot.files.append({QString::fromStdString(path), !before ? "added"
                                                                 : after ? "changed"
                                                                         : "deleted"});
    };
    try {
        if (store.has(rootHash(previous)))
            forEachChange(store, rootHash(previous), root, snapshots::GitFolders::PassOver, count);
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
    return withChanges(store, std::move(snapshot), previous, root);
}

Task<Result<event::Snapshot>> recordPresent(Session &session, std::shared_ptr<Access> access,
                                            event::Snapshot snapshot, bool fullScan)
{
    const QList<event::Snapshot> &earlier = session.timeline().snapshots();
    const QString previous = earlier.isEmpty() ? QString() : earlier.last().root;
    if (earlier.isEmpty())
        snapshot = {.cause = SnapshotCause::First, .label = snapshot.label};
    const auto taken = co_await snapshots::attemptOnWorker([&] {
        const scan::Scanned scanned = access->scan(fullScan);
        snapshot.leftOut = static_cast<qint64>(scanned.leftOut);
        return withChanges(access->store(), snapshot, previous, scanned.root);
    });
    if (!taken || (taken->cause == SnapshotCause::User && taken->root == previous))
        co_return taken;
    const auto recorded = session.record(*taken);
    if (taken->root != previous)
        emit session.engine().filesChanged(session.id());
    co_return recorded.map([&](const Event &) { return *taken; });
}

} // namespace paddock::undo
