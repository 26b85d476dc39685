#include "core/workspace/Recording.h"

#include "base/System.h"
#include "core/workspace/OtherThreads.h"
#include "sandbox/snapshots/Attribution.h"
#include "sandbox/snapshots/ChangeSync.h"
#include "sandbox/snapshots/RestorePlan.h"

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

struct Share {
    QString label; // empty for the user's
    Hash root{};
};

// What changed between calls, as one tree after another: with the user's edits, and then with the work of
// each other thread. Empty when it is all the user's.
QList<Share> sharesOfOtherThreads(Store &store, const Paths &paths, const Thread &thread, const Hash &before,
                                  const Hash &after)
{
    const auto journal = snapshots::orThrow(Journal::open(paths.database()));
    Event last{.parent = thread.head};
    while (last.parent != 0 && !last.is<event::Snapshot>())
        last = snapshots::orThrow(journal->event(last.parent));
    QList<Share> shares;
    Hash rest = after;
    for (const auto &[other, changed] : otherThreadsChanges(*journal, thread, last.time)) {
        std::set<std::string> written;
        for (const QString &path : changed)
            written.insert(pathBytes(path));
        if (const Hash without = withOthersChanges(store, before, rest, written); without != rest)
            shares.prepend(
                {"Changed by “" + other.title.simplified().left(60) + "”", std::exchange(rest, without)});
    }
    if (!shares.isEmpty() && rest != before)
        shares.prepend({{}, rest});
    store.commit();
    return shares;
}

// What a power cut took back after the snapshot would look like the user's edit.
void syncCallsWork(Access &access, const QString &previous, const Hash &root)
{
    const Place &place = access.owner().place();
    if (!place.site->isLocal() || previous.isEmpty() || previous == rootText(root))
        return;
    // A failure must not cost the snapshot.
    std::ignore = snapshots::attempt(
        [&] { syncChanges(access.store(), place.folder.toStdString(), rootHash(previous), root); });
}

// A new instance is empty, or has the files that the thread began with.
Task<Result<>> refillIfLost(ThreadState &thread, std::shared_ptr<Access> access)
{
    const QList<event::Snapshot> earlier = thread.timeline().snapshots();
    if (!access->owner().takeIsNewlyConnected() || !access->owner().place().site->mayLoseFiles() ||
        earlier.isEmpty())
        co_return success();
    const auto refilled = co_await snapshots::attemptOnWorker([&] {
        Store &store = access->store();
        const scan::Scanned present = access->scan();
        const Hash last = storedRoot(store, earlier.last().root);
        const Hash first = storedRoot(store, earlier.first().root);
        const bool isFresh =
            snapshots::isEmptyFolder(present.root) || (listChanges(store, first, present.root).isEmpty() &&
                                                       listMoves(store, first, present.root).isEmpty());
        if (!isFresh || listChanges(store, present.root, last, snapshots::GitFolders::AsOneChange).isEmpty())
            return false;
        const Hash result = planRestore(store, present.root, last, {.includeGit = true}).result;
        store.commit();
        access->files().commit(access->files().stage(store, present.root, result));
        return true;
    });
    if (refilled.value_or(false))
        thread.note(event::Notice{
            "The sandbox was made anew, so its files were put back as the last snapshot has them.", true});
    co_return succeeded(refilled);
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
    if (const Result<> whole = co_await refillIfLost(thread, access); !whole)
        co_return fail(whole.error());
    const QString previous = lastRoot(thread);
    if (thread.timeline().snapshots().isEmpty())
        snapshot = {.cause = SnapshotCause::First, .label = snapshot.label};
    Suspects suspects{finder.screen()};
    QList<event::Snapshot> others;
    const auto taken = co_await snapshots::attemptOnWorker([&, own = thread.thread()] {
        const scan::Scanned scanned = access->scanAfter(previous, snapshot.cause == SnapshotCause::Call);
        snapshot.leftOut = static_cast<qint64>(scanned.leftOut);
        if (snapshot.cause == SnapshotCause::Call)
            syncCallsWork(*access, previous, scanned.root);
        Store &store = access->store();
        const auto split = snapshots::attempt([&]() -> QList<Share> {
            if (previous.isEmpty() || previous == rootText(scanned.root))
                return {};
            const Hash before = storedRoot(store, previous);
            if (snapshot.cause == SnapshotCause::User) {
                QList<Share> shares = sharesOfOtherThreads(store, thread.paths(), own, before, scanned.root);
                snapshot.label = shares.isEmpty() ? snapshot.label : shares.takeLast().label;
                return shares;
            }
            const Hash byHand = written ? withOthersChanges(store, before, scanned.root, *written) : before;
            if (byHand == before)
                return {};
            store.commit();
            return {{{}, byHand}};
        });
        QString root = previous;
        for (const Share &share : split.value_or(QList<Share>())) {
            others.append(withChanges(
                store, {.cause = SnapshotCause::User, .label = share.label, .leftOut = snapshot.leftOut},
                root, share.root, suspects));
            root = others.last().root;
        }
        return withChanges(store, snapshot, root, scanned.root, suspects);
    });
    suspects.report(finder);
    for (const event::Snapshot &other : taken ? others : QList<event::Snapshot>()) {
        if (const auto recorded = thread.record(other); !recorded)
            co_return fail(recorded.error());
    }
    const Call *call = thread.timeline().call(snapshot.key);
    const bool isOnlyForChanges = snapshot.cause == SnapshotCause::User ||
                                  (call && call->snapshotAfter && !call->result) ||
                                  snapshot.key.startsWith(event::Snapshot::unreportedPrefix);
    if (!taken || (isOnlyForChanges && taken->root == previous))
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
