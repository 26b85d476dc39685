#include "core/workspace/Recording.h"

#include "base/System.h"
#include "core/workspace/Shares.h"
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

// The timeline forgets settled calls, but not their snapshots.
QString idOfCall(const Timeline &timeline, const QString &key)
{
    const QList<event::Snapshot> &earlier = timeline.snapshots();
    const auto own =
        std::find_if(earlier.rbegin(), earlier.rend(), [&](const auto &one) { return one.key == key; });
    const Call *call = timeline.call(key);
    return call ? call->request.id : own != earlier.rend() ? own->call.value_or(key) : key;
}

std::set<std::string> pathsOf(const std::vector<wire::Written::File> &files)
{
    std::set<std::string> paths;
    for (const wire::Written::File &file : files)
        paths.insert(file.path);
    return paths;
}

// It blocks unless nothing has changed.
QList<Share> describeShares(Access &access, const Division &division, QString previous,
                            const scan::Scanned &scanned, Suspects &suspects)
{
    Store &store = access.store();
    QList<Share> shares{{division.asked, scanned.root, true}};
    // An older snapshot's damage must not cost this one.
    if (!previous.isEmpty() && previous != rootText(scanned.root))
        shares = snapshots::attempt([&] {
                     return divide(store, division, storedRoot(store, previous), scanned.root);
                 }).value_or(shares);
    for (Share &share : shares) {
        if (share.snapshot.inBackground && division.asked.cause != SnapshotCause::Call)
            syncCallsWork(access, previous, share.root);
        share.snapshot.leftOut = static_cast<qint64>(scanned.leftOut);
        share.snapshot = withChanges(store, share.snapshot, previous, share.root, suspects);
        previous = share.snapshot.root;
    }
    return shares;
}

Result<> recordShares(ThreadState &thread, QList<Share> &shares)
{
    for (Share &share : shares) {
        if (share.snapshot.inBackground)
            share.snapshot.call = idOfCall(thread.timeline(), share.snapshot.key);
        if (const auto recorded = thread.record(share.snapshot); !recorded)
            return fail(recorded.error());
    }
    return success();
}

void warnOfDisputes(ThreadState &thread, const Division &division)
{
    std::vector<std::string> paths;
    for (const wire::Written::File &file : division.written) {
        if (file.isDisputed && (division.isWitnessed || !file.call.empty()))
            paths.push_back(file.path);
    }
    if (!paths.empty())
        thread.note(
            event::Notice{.text = "You and the agent both changed " + fewOf(paths) +
                                  ". There was too much to tell apart, so an undo leaves it as it is.",
                          .warning = true});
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
                                            Witnessed *witnessed)
{
    if (const Result<> whole = co_await refillIfLost(thread, access); !whole)
        co_return fail(whole.error());
    const QString previous = lastRoot(thread);
    if (thread.timeline().snapshots().isEmpty())
        snapshot = {.cause = SnapshotCause::First, .label = snapshot.label};
    const bool byCall = snapshot.cause == SnapshotCause::Call;
    const auto scanned = co_await snapshots::attemptOnWorker([&] {
        scan::Scanned present = access->scanAfter(previous, byCall);
        if (byCall)
            syncCallsWork(*access, previous, present.root);
        return present;
    });
    if (!scanned && !byCall)
        co_return fail(scanned.error());
    auto [written, isWhole] = co_await access->owner().sandbox()->takeWritten();
    isWhole = isWhole && witnessed && !witnessed->endedBy;
    if (isWhole)
        witnessed->written = pathsOf(written);
    if (!scanned) {
        finder.expire();
        co_return fail(scanned.error());
    }

    const Place &place = access->owner().place();
    const Division division{thread.paths(),
                            thread.thread(),
                            snapshot,
                            std::move(written),
                            isWhole,
                            place.folder,
                            witnessed && place.site->isLocal() ? witnessed->endedBy : std::nullopt};
    Suspects suspects{finder.screen()};
    const auto describe = [&] { return describeShares(*access, division, previous, *scanned, suspects); };
    const bool isUnchanged = previous == rootText(scanned->root);
    auto shares = isUnchanged ? snapshots::attempt(describe) : co_await snapshots::attemptOnWorker(describe);
    suspects.report(finder);
    if (!shares)
        co_return fail(shares.error());
    const Call *call = thread.timeline().call(snapshot.key);
    const bool isOnlyForChanges = snapshot.cause == SnapshotCause::User ||
                                  (call && call->snapshotAfter && !call->result) ||
                                  snapshot.key.startsWith(event::Snapshot::unreportedPrefix);
    if (isOnlyForChanges && isUnchanged)
        co_return shares->first().snapshot;
    const Result<> recorded = recordShares(thread, *shares);
    if (!isUnchanged) {
        warnOfDisputes(thread, division);
        emit thread.notifier().filesChanged(thread.id());
    }
    co_return recorded.map([&] { return std::ranges::find(*shares, true, &Share::isAsked)->snapshot; });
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
