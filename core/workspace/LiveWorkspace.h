#pragma once

#include "core/workspace/Naming.h"
#include "core/workspace/WorkspaceSite.h"
#include "sandbox/snapshots/Attempt.h"
#include "sandbox/snapshots/Workspace.h"

#include <atomic>

namespace paddock {
class Channel;
class Notifier;
class Sandbox;
class SandboxHost;
} // namespace paddock

namespace paddock::undo {

QString keyOf(const Place &place); // names its lock, its stat cache and its unfinished change
scan::Rules scanRulesOf(const Place &place, const Paths &paths);
QString cacheFileOf(const Place &place, const Paths &paths);

class LiveWorkspace;

// The sole use of a workspace's scanner in this thread, and a use of the store that keeps gc waiting.
// Get it and drop it on core's thread; call it on a worker.
class Access {
public:
    Access(LiveWorkspace &owner, Cancel cancel, bool background);
    ~Access();
    Q_DISABLE_COPY_MOVE(Access)

    Store &store();
    snapshots::Workspace &files();
    scan::Scanned scan(bool full = false, std::vector<std::string> kept = {});
    // Also takes in what snapshots::pathsToKeep() names.
    scan::Scanned scanAfter(const QString &previousRoot, bool byCall, bool full = false);
    // Those of the last scan.
    const std::vector<std::string> &unsaved() const { return m_unsaved; }
    LiveWorkspace &owner() const { return m_owner; }

private:
    friend class LiveWorkspace;
    void showProgress(uint64_t visited);

    LiveWorkspace &m_owner;
    Cancel m_cancel;
    bool m_background;
    Deferred<bool> m_ended;
    std::optional<Store> m_store;
    std::vector<std::string> m_mapped;
    std::vector<std::string> m_unsaved;
    qint64 m_lastProgress = 0;
    bool m_showedProgress = false;
};

// A workspace with its scanner and its lock. Close it before it ends.
class LiveWorkspace {
public:
    // While one is held, no other thread's call or restore changes the folder, from inside or from above.
    using Lock = std::shared_ptr<void>;
    enum class Patience { Brief, UntilCancelled };

    // The sandbox is that of the thread which works in this folder, if there is one. Progress is told for
    // `thread`.
    LiveWorkspace(Paths paths, Notifier &notifier, QString thread, Place place,
                  SandboxHost *sandbox = nullptr);

    const Paths &paths() const { return m_paths; }
    Notifier &notifier() const { return m_notifier; }
    const Place &place() const { return m_place; }
    SandboxHost *sandbox() const { return m_sandbox; }

    // Its holders in one thread share it. Taking it first finishes a change that a crash cut off.
    Task<Result<Lock>> lock(Patience patience = Patience::Brief, Cancel cancel = {});
    // Waits for the accesses asked for earlier. In the background, progress shows only once someone waits.
    Task<Result<std::shared_ptr<Access>>> access(Cancel cancel = {}, bool background = false);
    // Whether a remote folder has been reached through a new sandbox since this was last asked.
    bool takeIsNewlyConnected() { return std::exchange(m_isNewlyConnected, false); }
    // Stops scans, and saves the stat cache.
    Task<> close();

private:
    friend class Access;
    Task<std::shared_ptr<Access>> takeTurn(Cancel cancel, bool background);
    Task<Result<std::shared_ptr<Sandbox>>> remoteSandbox();
    Task<Result<>> connect();
    Lock tryLock() const;

    Paths m_paths;
    Notifier &m_notifier;
    QString m_thread;
    Place m_place;
    SandboxHost *m_sandbox;
    std::weak_ptr<void> m_lock;
    std::optional<Deferred<bool>> m_lastTurn;
    std::atomic<int> m_waiting = 0;
    std::atomic<bool> m_closed = false;
    bool m_isNewlyConnected = false;

    std::unique_ptr<snapshots::Workspace> m_files;
    std::shared_ptr<Sandbox> m_scanner; // on an SSH host
    std::shared_ptr<Channel> m_channel;
    QString m_connectedRun; // of the sandbox that serves a remote folder; empty after a failure
};

// The lock and then an access, for work that changes files.
struct Exclusive {
    LiveWorkspace::Lock lock;
    std::shared_ptr<Access> access;
};
Task<Result<Exclusive>> takeExclusive(LiveWorkspace &workspace);

// Calls `work` on a worker, with an access to a folder in which no thread works.
template <typename Work, typename T = std::invoke_result_t<Work, Access &>>
Task<Result<T>> visitFolder(Paths paths, Notifier &notifier, Place place, Work work)
{
    LiveWorkspace workspace(paths, notifier, {}, std::move(place));
    auto access = co_await workspace.access({}, true);
    Result<T> done =
        access ? co_await snapshots::attemptOnWorker([&] { return work(**access); }) : fail(access.error());
    access = nullptr;
    co_await workspace.close();
    co_return done;
}

} // namespace paddock::undo
