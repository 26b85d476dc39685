#pragma once

#include "core/undo/Naming.h"
#include "sandbox/drivers/Ssh.h"
#include "sandbox/snapshots/Attempt.h"
#include "sandbox/snapshots/Workspace.h"

#include <atomic>

namespace paddock {
class Channel;
class Engine;
class Sandbox;
class Session;
struct SandboxSpec;
} // namespace paddock

namespace paddock::undo {

// Which folder, and what its snapshots hold.
struct Place {
    QString folder;
    QString host; // tells remote folders apart; empty for one on this machine
    QJsonObject config;
    std::optional<SshHost> ssh;

    static Place of(Session &session);
    static Place on(const SshHost &ssh, const QString &folder);
    Place beside(const QString &other) const; // another folder of the same machine
    QString shown() const;
    SandboxSpec sshSpec(const Paths &paths) const;
    QString key() const; // names its lock, its stat cache and its unfinished change
    scan::Rules rules(const Paths &paths) const;
    QString cacheFile(const Paths &paths) const;
    bool operator==(const Place &) const = default;
};

class LiveWorkspace;

// The sole use of a workspace's scanner in this thread, and a use of the store that keeps gc waiting.
// Get it and drop it on core's thread; call it on a worker.
class Access {
public:
    Access(std::shared_ptr<LiveWorkspace> owner, Cancel cancel, bool background);
    ~Access();
    Q_DISABLE_COPY_MOVE(Access)

    Store &store();
    snapshots::Workspace &files();
    scan::Scanned scan(bool full = false, std::vector<std::string> kept = {});
    // Also takes in what snapshots::pathsToKeep() names.
    scan::Scanned scanAfter(const QString &previousRoot, bool byCall, bool full = false);
    // Those of the last scan.
    const std::vector<std::string> &unsaved() const { return m_unsaved; }
    LiveWorkspace &owner() const { return *m_owner; }

private:
    friend class LiveWorkspace;
    void showProgress(uint64_t visited);

    std::shared_ptr<LiveWorkspace> m_owner;
    Cancel m_cancel;
    bool m_background;
    Deferred<bool> m_ended;
    std::optional<Store> m_store;
    std::vector<std::string> m_mapped;
    std::vector<std::string> m_unsaved;
    qint64 m_lastProgress = 0;
    bool m_showedProgress = false;
};

// A workspace with its scanner and its lock.
class LiveWorkspace : public std::enable_shared_from_this<LiveWorkspace> {
public:
    // While one is held, no other thread's call or restore changes the folder, from inside or from above.
    using Lock = std::shared_ptr<void>;
    enum class Patience { Brief, UntilCancelled };

    // The session is the one that works in this folder, if there is one. Progress is told for `thread`.
    LiveWorkspace(Engine &engine, QString thread, Place place, std::weak_ptr<Session> session = {});

    Engine &engine() const { return m_engine; }
    const Place &place() const { return m_place; }

    // Its holders in one thread share it. Taking it first finishes a change that a crash cut off.
    Task<Result<Lock>> lock(Patience patience = Patience::Brief, Cancel cancel = {});
    // Waits for the accesses asked for earlier. In the background, progress shows only once someone waits.
    Task<Result<std::shared_ptr<Access>>> access(Cancel cancel = {}, bool background = false);
    // Stops scans, and saves the stat cache.
    Task<> close();

private:
    friend class Access;
    Task<std::shared_ptr<Access>> takeTurn(Cancel cancel, bool background);
    Task<Result<std::shared_ptr<Sandbox>>> remoteSandbox();
    Task<Result<>> connect();
    Lock tryLock() const;

    Engine &m_engine;
    QString m_thread;
    Place m_place;
    std::weak_ptr<Session> m_session;
    std::weak_ptr<void> m_lock;
    std::optional<Deferred<bool>> m_lastTurn;
    std::atomic<int> m_waiting = 0;
    std::atomic<bool> m_closed = false;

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
Task<Result<Exclusive>> takeExclusive(std::shared_ptr<LiveWorkspace> workspace);

// Calls `work` on a worker, with an access to a folder in which no thread works.
template <typename Work, typename T = std::invoke_result_t<Work, Access &>>
Task<Result<T>> visitFolder(Engine &engine, Place place, Work work)
{
    const auto workspace = std::make_shared<LiveWorkspace>(engine, QString(), std::move(place));
    auto access = co_await workspace->access({}, true);
    Result<T> done =
        access ? co_await snapshots::attemptOnWorker([&] { return work(**access); }) : fail(access.error());
    access = nullptr;
    co_await workspace->close();
    co_return done;
}

} // namespace paddock::undo
