#include "core/workspace/Checkpoints.h"

#include "base/Log.h"
#include "core/text/secrets/Likeness.h"
#include "core/workspace/FullDisk.h"
#include "core/workspace/PendingChange.h"
#include "core/workspace/Recording.h"
#include "sandbox/client/Sandbox.h"
#include "sandbox/drivers/WireText.h"
#include "sandbox/layout/PathPatterns.h"

#include <QDir>

namespace paddock {

using namespace undo;
using namespace std::chrono_literals;

namespace {

// So that a crash does not cost the next process the whole first scan.
constexpr uint64_t filesWorthCaching = 1000;
// A run without a changing call is not held up for longer by the first scan of a large tree.
constexpr auto firstSnapshotPatience = 1500ms;
constexpr auto pulseInterval = 500ms;

Task<bool> warmUp(LiveWorkspace &workspace, Cancel cancel, bool quietly)
{
    co_await settleInterruptedChange(workspace);
    // A failure shows when a call needs the snapshot.
    if (const auto access = co_await workspace.access(std::move(cancel), quietly)) {
        std::ignore = co_await snapshots::attemptOnWorker([&] {
            keepReserve(workspace.paths());
            (*access)->scan();
            (*access)->files().saveCache(filesWorthCaching);
        });
    }
    co_return true;
}

Task<> giveUpAfter(std::chrono::milliseconds time, Deferred<bool> done, Cancel cancel)
{
    if (co_await sleepFor(time, std::move(cancel)))
        done.resolve(false);
}

} // namespace

Checkpoints::Checkpoints(ThreadState &thread, SandboxHost &sandbox, secrets::Finder &finder)
    : m_thread(thread), m_sandbox(sandbox), m_finder(finder)
{
    m_pulse.setInterval(pulseInterval);
    m_pulse.callOnTimeout([this] {
        QDir().mkpath(QFileInfo(pulseFile()).path());
        QFile(pulseFile()).open(QIODevice::WriteOnly); // which sets its time
    });
}

QString Checkpoints::pulseFile() const
{
    return m_thread.paths().logs(m_thread.thread().conversation) + '/' + m_thread.id() + ".pulse";
}

// Nothing for a call that an agent ran by itself.
std::optional<qint64> Checkpoints::latestEndOf(const Call &call) const
{
    const QFileInfo pulse(pulseFile());
    const qint64 lastSeen =
        call.result ? call.finishedAt
                    : std::max(call.startedAt, pulse.exists() ? pulse.lastModified().toMSecsSinceEpoch() : 0);
    return call.request.does ? std::nullopt : std::optional(lastSeen + 2 * pulseInterval.count());
}

Task<Result<event::Snapshot>> Checkpoints::record(QString key, Witnessed *witnessed)
{
    const Call *call = m_thread.timeline().call(key);
    const event::Snapshot snapshot = key.isEmpty() ? event::Snapshot{.cause = SnapshotCause::User}
                                                   : event::Snapshot{.call = call ? call->request.id : key,
                                                                     .key = key,
                                                                     .cause = SnapshotCause::Call};
    const auto access = co_await workspace().access();
    if (!access)
        co_return fail(access.error());
    co_return co_await recordPresent(m_thread, m_finder, *access, snapshot, witnessed);
}

Task<> Checkpoints::catchUp()
{
    for (const Call &call : QList(m_thread.timeline().calls())) {
        if (call.started && call.started->changesFiles && call.started->noSnapshot.isEmpty() &&
            !call.snapshotAfter && !call.request.does &&
            (!call.result || call.resultEvent == m_thread.thread().head))
            logFailure(logEngine(), succeeded(co_await recover(call.request.key)));
    }
    co_await recordBackground();
}

Task<> Checkpoints::recordBackground()
{
    if (!m_sandbox.mayHaveBackgroundWrites() || !isEnabled() || !m_covered.isEmpty() ||
        m_thread.timeline().snapshots().isEmpty())
        co_return;
    // Without the folder's lock, for which a thread that is closing cannot wait.
    if (const auto held = m_thread.hold())
        logFailure(logEngine(), succeeded(co_await record({})));
}

Task<Result<event::Snapshot>> Checkpoints::recordAs(QString key, Witnessed *witnessed)
{
    const auto lock = co_await workspace().lock();
    co_return lock ? co_await record(key, witnessed) : fail(lock.error());
}

void Checkpoints::freeze(const std::vector<std::string> &unsaved, Sandbox &sandbox) const
{
    wire::Strings frozen = unsaved;
    if (!frozen.empty()) {
        const layout::PathPatterns granted(toWire(unsavedPatterns(m_thread.rules(), sandbox.info())));
        const std::string top = sandbox.info().workspace.toStdString();
        std::erase_if(frozen,
                      [&](const std::string &path) { return granted.covers(scan::joined(top, path)); });
    }
    sandbox.freeze(std::move(frozen));
}

LiveWorkspace &Checkpoints::workspace()
{
    Place place = m_sandbox.place();
    if (!m_workspaces.isEmpty()) {
        LiveWorkspace &last = *m_workspaces.last();
        if (!m_covered.isEmpty() ||
            (last.place().shown() == place.shown() && last.place().config == place.config &&
             last.place().site->key() == place.site->key()))
            return last;
        m_thread.tasks().spawn(last.close());
    }
    return *m_workspaces.emplace_back(std::make_shared<LiveWorkspace>(
        m_thread.paths(), m_thread.notifier(), m_thread.id(), std::move(place), &m_sandbox));
}

bool Checkpoints::takesSnapshots() const
{
    return isEnabled() && (m_sandbox.info().remote || QFileInfo::exists(m_thread.settings().workspace));
}

void Checkpoints::beginRun()
{
    if (m_stopWarming.stop_requested())
        m_stopWarming = {};
    if (isEnabled())
        m_warm = m_thread.tasks().spawn(warmUp(workspace(), m_stopWarming.get_token(), true));
}

void Checkpoints::prepare()
{
    if (takesSnapshots() && !m_sandbox.info().remote)
        m_thread.tasks().spawn(warmUp(workspace(), m_stopWarming.get_token(), false));
}

Task<> Checkpoints::endRun()
{
    if (!isEnabled() || !m_thread.timeline().snapshots().isEmpty())
        co_return;
    const std::stop_source stopWaiting;
    m_thread.tasks().spawn(giveUpAfter(firstSnapshotPatience, m_warm, stopWaiting.get_token()));
    const bool isWarm = co_await Deferred(m_warm);
    stopWaiting.request_stop();
    if (isWarm && !m_stopWarming.stop_requested())
        std::ignore = co_await record({}); // a failure shows when a call needs the snapshot
}

Task<Result<>> Checkpoints::beforeCall(QString key, Cancel cancel, bool reachesOutside)
{
    if (!isEnabled())
        co_return fail("Snapshots are turned off in the configuration.");
    const std::stop_callback onCancel(cancel, [warming = m_stopWarming] { warming.request_stop(); });
    const auto lock = co_await workspace().lock(LiveWorkspace::Patience::UntilCancelled, cancel);
    if (!lock)
        co_return fail(lock.error());
    const auto access = co_await workspace().access(cancel);
    if (!access)
        co_return fail(access.error());
    // While another call runs, what changes is its doing and not the user's.
    if (m_covered.isEmpty()) {
        if (const auto taken =
                co_await recordPresent(m_thread, m_finder, *access, {.cause = SnapshotCause::User});
            !taken)
            co_return fail(taken.error());
        if (const auto sandbox = m_sandbox.running())
            freeze((*access)->unsaved(), *sandbox);
    }
    m_covered.insert(key, *lock);
    if (!m_pulse.isActive())
        m_pulse.start();
    if (reachesOutside)
        m_unwitnessed.insert(key);
    co_return success();
}

Task<> Checkpoints::afterCall(QString key)
{
    if (!m_covered.contains(key)) {
        emit m_thread.notifier().filesChanged(m_thread.id());
        co_return;
    }
    Witnessed witnessed;
    const auto taken = co_await record(key, m_unwitnessed.isEmpty() ? &witnessed : nullptr);
    m_covered.remove(key);
    m_unwitnessed.remove(key);
    if (m_covered.isEmpty())
        m_pulse.stop();
    if (!taken) {
        m_thread.note(
            noticeOfUnsavedCall(key, taken.error().message, workspace().place(), witnessed.written));
        emit m_thread.notifier().filesChanged(m_thread.id());
    }
}

Task<Result<>> Checkpoints::betweenSteps(QString key, Cancel cancel)
{
    if (!takesSnapshots())
        co_return success();
    const std::stop_callback onCancel(cancel, [warming = m_stopWarming] { warming.request_stop(); });
    const auto lock = co_await workspace().lock(LiveWorkspace::Patience::UntilCancelled, cancel);
    const auto sandbox = m_sandbox.running();
    Witnessed witnessed;
    const auto taken = lock ? co_await record(key, &witnessed) : fail(lock.error());
    const auto access = taken ? co_await workspace().access(cancel) : fail(taken.error());
    if (access && sandbox)
        freeze((*access)->unsaved(), *sandbox);
    if (access || access.error().kind == Error::Kind::Cancelled)
        co_return succeeded(access);
    co_return fail("The agent may not go on, since no snapshot could be taken. " + access.error().message);
}

Task<bool> Checkpoints::findSecretsOf(QString key, QString output)
{
    if (!secrets::mayHoldSecret(output))
        co_return false;
    if (const Call *call = m_thread.timeline().call(key))
        m_finder.noteCommand(call->input()["command"].toString(), output);
    auto access = m_covered.contains(key) ? co_await workspace().access() : cancelled();
    if (!access || !co_await notePresent(m_thread, m_finder, *access))
        m_finder.expire();
    access = nullptr;
    co_return co_await m_finder.updateAfterCommand();
}

Task<Result<QList<FileChange>>> Checkpoints::recover(QString key)
{
    if (!isEnabled() || m_thread.timeline().snapshots().isEmpty())
        co_return fail("No snapshot was taken before it.");
    const Call *call = m_thread.timeline().call(key);
    const QList<event::Snapshot> earlier = m_thread.timeline().snapshots();
    const auto found =
        std::ranges::find(earlier, call ? call->snapshotBefore : QString(), &event::Snapshot::id);
    const QString before = (found == earlier.end() ? earlier.last() : *found).root;

    Witnessed witnessed{call ? latestEndOf(*call) : std::nullopt};
    const auto taken = co_await recordAs(key, witnessed.endedBy ? &witnessed : nullptr);
    if (!taken)
        co_return fail(taken.error());
    constexpr qsizetype changesListed = 200;
    const auto changes = co_await snapshotChanges(m_thread.paths(), before, taken->root);
    co_return changes.map([](const QList<SnapshotChange> &all) {
        QList<FileChange> listed;
        for (const SnapshotChange &change : all.mid(0, changesListed))
            listed.append({change.path.toUtf8(), nameOf(change.kind)});
        return listed;
    });
}

Task<> Checkpoints::recoverFiles()
{
    if (isEnabled() && m_sandbox.info().remote && workspace().place().site->mayLoseFiles() &&
        !m_thread.timeline().snapshots().isEmpty() &&
        std::ranges::none_of(m_thread.timeline().calls(),
                             [](const Call &call) { return call.started && !call.result; }))
        std::ignore = co_await recordAs({}); // a failure shows when a call needs the sandbox
}

Task<> Checkpoints::close()
{
    co_await m_sandbox.haltDaemons();
    co_await recordBackground();
    if (!m_workspaces.isEmpty())
        co_await m_workspaces.last()->close();
}

} // namespace paddock
