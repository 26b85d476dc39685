#pragma once

#include "core/thread/ThreadState.h"
#include "core/workspace/WorkspaceSite.h"
#include "sandbox/protocol/Written.h"

namespace paddock {

class NetworkGate;
class Sandbox;

// Keeps one sandbox running that matches a thread's settings, and answers its network requests.
class SandboxHost {
public:
    // The sandbox shows the folders of skills read-only.
    SandboxHost(ThreadState &thread, std::function<QStringList()> skillFolders)
        : m_thread(thread), m_skillFolders(std::move(skillFolders))
    {
    }

    SandboxInfo info() const;
    Place place() const;
    // Names the driver, workspace and grants. An approval holds only while this stays the same.
    QString fingerprint() const { return wanted().fingerprint; }
    // Differs for each start of the guest, whose daemons and /tmp end with it. Empty when not running.
    QString runId() const;

    // Starts the sandbox, or restarts it after a change of grants or the guest's death.
    Task<Result<std::shared_ptr<Sandbox>>> acquire();
    Task<Result<std::shared_ptr<Sandbox>>> acquire(Cancel cancel)
    {
        return m_thread.tasks().unlessCancelled(acquire(), std::move(cancel));
    }
    // For views: the sandbox as it runs now, so that looking at it never ends a command. Starts one if
    // there is none.
    Task<Result<std::shared_ptr<Sandbox>>> browse();
    // Null when none runs.
    std::shared_ptr<Sandbox> running() const;
    // Also when its guest has died.
    std::shared_ptr<Sandbox> current() const { return m_sandbox; }
    // The running sandbox has other grants than the settings, so the next call will restart it.
    bool isOutdated() const;

    // Closing would end something: a background process, or whatever holds a token of keepInUse().
    bool isInUse() const;
    std::shared_ptr<void> keepInUse() const { return m_useToken; }

    // Fails when the thread's private workspace is on another machine than the one its driver works on.
    Result<> checkLocation() const { return succeeded(wanted().origin); }
    // The folder that a private workspace came from, on the machine where the driver works.
    QString origin() const { return wanted().origin.value_or(QString()); }
    // Fills a new thread's private workspace from its origin: on this machine, in the background.
    Task<Result<>> copyOrigin();
    // Whoever needs the files waits for this.
    Task<Result<>> filled();
    bool isFilling();

    // What the settings and the configuration ask for.
    const SandboxSpec &spec() const { return wanted().spec; }
    // The same for a trial: an overlay, with no network, credentials, lasting HOME or writable mounts.
    SandboxSpec throwAwaySpec() const;

    // As Sandbox::takeWritten, and with what the background processes of an earlier sandbox wrote.
    Task<wire::Written::Reply> takeWritten();
    bool mayHaveBackgroundWrites() const;
    // Before the sandbox ends: stops its processes where they are, and keeps what they wrote.
    Task<> haltDaemons();

    Task<> close();

    // Called when a command has tried to change a file that the host runs.
    std::function<void()> onGuardedChange;

private:
    // What is asked for. It is worked out again only when what it comes from has changed.
    struct Wanted {
        Settings settings;
        int configSerial = 0;
        SandboxSpec spec;
        SandboxInfo info;
        QString fingerprint;
        QStringList warnings;
        Result<QString> origin;
    };

    const Wanted &wanted() const;
    void create();
    Task<> stop();
    Task<Result<>> bringUp();

    ThreadState &m_thread;
    std::function<QStringList()> m_skillFolders;
    mutable std::optional<Wanted> m_wanted;
    std::shared_ptr<Sandbox> m_sandbox;
    std::vector<wire::Written::File> m_lastWritten;
    std::shared_ptr<NetworkGate> m_gate;
    std::optional<Deferred<Result<>>> m_starting;
    std::optional<Deferred<Result<>>> m_filling;
    std::shared_ptr<void> m_useToken = std::make_shared<bool>();
    bool m_isWhole = false;
    bool m_closed = false;
};

} // namespace paddock
