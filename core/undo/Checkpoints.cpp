#include "core/undo/Checkpoints.h"

#include "core/agent/Engine.h"
#include "core/agent/Session.h"
#include "core/undo/PendingChange.h"
#include "core/undo/PrivateCopy.h"
#include "core/undo/Recording.h"

namespace paddock {

using namespace undo;
using namespace std::chrono_literals;

namespace {

// So that a crash does not cost the next process the whole first scan.
constexpr uint64_t filesWorthCaching = 1000;
// A run without a changing call is not held up for longer by the first scan of a large tree.
constexpr auto firstSnapshotPatience = 1500ms;

Task<> warmUp(std::shared_ptr<LiveWorkspace> workspace, Deferred<bool> done, Cancel cancel)
{
    co_await settleInterruptedChange(workspace);
    // A failure shows when a call needs the snapshot.
    if (const auto access = co_await workspace->access(std::move(cancel), true)) {
        co_await snapshots::attemptOnWorker([&] {
            (*access)->scan();
            (*access)->files().saveCache(filesWorthCaching);
        });
    }
    done.resolve(true);
}

Task<> giveUpAfter(std::chrono::milliseconds time, Deferred<bool> done, Cancel cancel)
{
    if (co_await sleepFor(time, std::move(cancel)))
        done.resolve(false);
}

} // namespace

struct Checkpoints::Private {
    Session &session;
    std::shared_ptr<LiveWorkspace> workspace;
    std::vector<Task<>> closings;
    QHash<QString, LiveWorkspace::Lock> covered; // the running calls that a snapshot precedes
    Deferred<bool> warm;
    std::stop_source stopWarming;

    bool isEnabled() const { return session.config().section("snapshots")["enabled"].toBool(true); }
    event::Snapshot ofCall(const QString &key) const;
    Task<Result<event::Snapshot>> record(event::Snapshot snapshot, Cancel cancel = {});
};

event::Snapshot Checkpoints::Private::ofCall(const QString &key) const
{
    const Call *call = session.timeline().call(key);
    return {.call = call ? call->request.id : key, .key = key, .cause = SnapshotCause::Call};
}

Task<Result<event::Snapshot>> Checkpoints::Private::record(event::Snapshot snapshot, Cancel cancel)
{
    const auto access = co_await session.checkpoints().workspace()->access(std::move(cancel));
    if (!access)
        co_return fail(access.error());
    co_return co_await recordPresent(session, *access, std::move(snapshot));
}

Checkpoints::Checkpoints(Session &session) : d(std::make_unique<Private>(Private{session})) {}

Checkpoints::~Checkpoints() = default;

std::shared_ptr<LiveWorkspace> Checkpoints::workspace()
{
    Place place = Place::of(d->session);
    if (d->workspace && (d->workspace->place() == place || !d->covered.isEmpty()))
        return d->workspace;
    if (d->workspace)
        d->closings.push_back(d->workspace->close());
    return d->workspace = std::make_shared<LiveWorkspace>(d->session.engine(), d->session.id(),
                                                          std::move(place), d->session.weak_from_this());
}

Task<Result<>> Checkpoints::copyOrigin()
{
    return fillFromOrigin(d->session.shared_from_this());
}

void Checkpoints::beginRun()
{
    d->warm = {};
    d->stopWarming = {};
    if (d->isEnabled())
        warmUp(workspace(), d->warm, d->stopWarming.get_token());
}

Task<> Checkpoints::endRun()
{
    if (!d->isEnabled() || !d->session.timeline().snapshots().isEmpty())
        co_return;
    const std::stop_source stopWaiting;
    giveUpAfter(firstSnapshotPatience, d->warm, stopWaiting.get_token());
    const bool isWarm = co_await Deferred(d->warm);
    stopWaiting.request_stop();
    if (isWarm && !d->stopWarming.stop_requested())
        co_await d->record({.cause = SnapshotCause::User});
}

Task<Result<>> Checkpoints::beforeCall(QString key, Cancel cancel)
{
    if (!d->isEnabled())
        co_return fail("Snapshots are turned off in the configuration.");
    const std::stop_callback onCancel(cancel, [warming = d->stopWarming] { warming.request_stop(); });
    const auto lock = co_await workspace()->lock(LiveWorkspace::Patience::UntilCancelled, cancel);
    if (!lock)
        co_return fail(lock.error());
    const auto access = co_await workspace()->access(cancel);
    if (!access)
        co_return fail(access.error());
    // While another call runs, what changes is its doing and not the user's.
    if (d->covered.isEmpty()) {
        if (const auto taken = co_await recordPresent(d->session, *access, {.cause = SnapshotCause::User});
            !taken)
            co_return fail(taken.error());
    }
    d->covered.insert(key, *lock);
    co_return success();
}

Task<> Checkpoints::afterCall(QString key)
{
    if (!d->covered.contains(key)) {
        emit d->session.engine().filesChanged(d->session.id());
        co_return;
    }
    const auto taken = co_await d->record(d->ofCall(key));
    d->covered.remove(key);
    if (!taken) {
        d->session.record(
            event::Notice{"No snapshot was taken after this call. " + taken.error().message, false, true});
        emit d->session.engine().filesChanged(d->session.id());
    }
}

Task<bool> Checkpoints::noteChangesSoFar(QString key)
{
    if (!d->covered.contains(key))
        co_return false;
    const auto access = co_await workspace()->access();
    co_return access && (co_await notePresent(d->session, *access)).has_value();
}

Task<Result<QList<FileChange>>> Checkpoints::recover(QString key)
{
    if (!d->isEnabled() || d->session.timeline().snapshots().isEmpty())
        co_return fail("No snapshot was taken before it.");
    const Call *call = d->session.timeline().call(key);
    const QList<event::Snapshot> earlier = d->session.timeline().snapshots();
    const auto found =
        std::ranges::find(earlier, call ? call->snapshotBefore : QString(), &event::Snapshot::id);
    const QString before = (found == earlier.end() ? earlier.last() : *found).root;

    const auto lock = co_await workspace()->lock();
    if (!lock)
        co_return fail(lock.error());
    const auto taken = co_await d->record(d->ofCall(key));
    if (!taken)
        co_return fail(taken.error());
    constexpr qsizetype changesListed = 200;
    const auto changes = co_await snapshotChanges(d->session.engine().paths(), before, taken->root);
    co_return changes.map([](const QList<SnapshotChange> &all) {
        QList<FileChange> listed;
        for (const SnapshotChange &change : all.mid(0, changesListed))
            listed.append({change.path.toUtf8(), nameOf(change.kind)});
        return listed;
    });
}

Task<> Checkpoints::close()
{
    if (d->workspace)
        d->closings.push_back(d->workspace->close());
    for (Task<> &closing : std::exchange(d->closings, {}))
        co_await closing;
}

} // namespace paddock
