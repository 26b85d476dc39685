#include "core/undo/Checkpoints.h"

#include "core/agent/Engine.h"
#include "core/agent/Session.h"
#include "core/policy/Policy.h"
#include "core/undo/FullDisk.h"
#include "core/undo/PendingChange.h"
#include "core/undo/PrivateCopy.h"
#include "core/undo/Recording.h"
#include "core/workspace/SandboxHost.h"
#include "sandbox/client/Sandbox.h"
#include "sandbox/client/WireText.h"
#include "sandbox/layout/PathPatterns.h"

#include <QFileInfo>

namespace paddock {

using namespace undo;
using namespace std::chrono_literals;

namespace {

// So that a crash does not cost the next process the whole first scan.
constexpr uint64_t filesWorthCaching = 1000;
// A run without a changing call is not held up for longer by the first scan of a large tree.
constexpr auto firstSnapshotPatience = 1500ms;

Task<> warmUp(std::shared_ptr<LiveWorkspace> workspace, Deferred<bool> done, Cancel cancel, bool quietly)
{
    co_await settleInterruptedChange(workspace);
    // A failure shows when a call needs the snapshot.
    if (const auto access = co_await workspace->access(std::move(cancel), quietly)) {
        co_await snapshots::attemptOnWorker([&] {
            keepReserve(workspace->engine().paths());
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
    std::weak_ptr<Sandbox> witness; // knows all that the one running call writes
    std::optional<Deferred<Result<>>> filling;
    bool isWhole = false;

    void freeze(const std::vector<std::string> &unsaved, Sandbox &sandbox) const;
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
    const auto sandbox = std::exchange(witness, {}).lock();
    co_return co_await recordPresent(session, *access, std::move(snapshot),
                                     sandbox ? sandbox->takeWritten() : std::nullopt);
}

void Checkpoints::Private::freeze(const std::vector<std::string> &unsaved, Sandbox &sandbox) const
{
    wire::Strings frozen = unsaved;
    if (!frozen.empty()) {
        const layout::PathPatterns granted(
            toWire(unsavedPatterns(session.settings(), session.config(), sandbox.info())));
        const std::string top = sandbox.info().workspace.toStdString();
        std::erase_if(frozen,
                      [&](const std::string &path) { return granted.covers(scan::joined(top, path)); });
    }
    sandbox.freeze(std::move(frozen));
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
    const Settings &settings = d->session.settings();
    Result<> begun = markUnfilled(d->session.engine().paths(), settings.workspace);
    if (begun && !d->session.sandbox().info().remote && QFileInfo(settings.origin).isDir())
        filled();
    else if (begun)
        begun = co_await filled();
    if (!begun)
        co_await discardCopy(d->session.engine().paths(), settings.workspace);
    co_return begun;
}

bool Checkpoints::isFilling()
{
    d->isWhole = d->isWhole || !isUnfilled(d->session.engine().paths(), d->session.settings().workspace);
    return !d->isWhole;
}

Task<Result<>> Checkpoints::filled()
{
    if (d->filling)
        co_return co_await Deferred(*d->filling);
    if (!isFilling())
        co_return success();
    const auto session = d->session.shared_from_this();
    const Deferred<Result<>> done = d->filling.emplace();
    const Result<> result = co_await fillFromOrigin(session);
    d->filling.reset();
    done.resolve(result);
    co_return result;
}

bool Checkpoints::takesSnapshots() const
{
    return d->isEnabled() &&
           (d->session.sandbox().info().remote || QFileInfo::exists(d->session.settings().workspace));
}

void Checkpoints::beginRun()
{
    d->warm = {};
    if (d->stopWarming.stop_requested())
        d->stopWarming = {};
    if (d->isEnabled())
        warmUp(workspace(), d->warm, d->stopWarming.get_token(), true);
}

void Checkpoints::prepare()
{
    if (takesSnapshots() && !d->session.sandbox().info().remote)
        warmUp(workspace(), {}, d->stopWarming.get_token(), false);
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

Task<Result<>> Checkpoints::beforeCall(QString key, Cancel cancel, bool reachesOutside)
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
    d->witness.reset();
    if (d->covered.isEmpty()) {
        if (const auto taken = co_await recordPresent(d->session, *access, {.cause = SnapshotCause::User});
            !taken)
            co_return fail(taken.error());
        if (const auto sandbox = d->session.sandbox().running()) {
            d->freeze((*access)->unsaved(), *sandbox);
            sandbox->takeWritten();
            d->witness = reachesOutside ? nullptr : sandbox;
        }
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
    if (d->filling)
        co_await filled();
    if (d->workspace)
        d->closings.push_back(d->workspace->close());
    for (Task<> &closing : std::exchange(d->closings, {}))
        co_await closing;
}

} // namespace paddock
