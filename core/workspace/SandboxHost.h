#pragma once

#include "sandbox/SandboxSpec.h"
#include "sandbox/base/Async.h"

namespace paddock {

class Sandbox;
class Session;

// Keeps one sandbox running that matches a thread's settings, and answers its network requests.
class SandboxHost {
public:
    explicit SandboxHost(Session &session);
    ~SandboxHost();

    SandboxInfo info() const;
    // Names the driver, workspace and grants. An approval holds only while this stays the same.
    QString fingerprint() const;
    // Differs for each start of the guest, whose daemons and /tmp end with it. Empty when not running.
    QString runId() const;

    // Starts the sandbox, or restarts it after a change of grants or the guest's death.
    Task<Result<std::shared_ptr<Sandbox>>> acquire();
    // For views: the sandbox as it runs now, so that looking at it never ends a command. Starts one if
    // there is none.
    Task<Result<std::shared_ptr<Sandbox>>> browse();
    // Null when none runs.
    std::shared_ptr<Sandbox> running() const;
    // Also when its guest has died.
    std::shared_ptr<Sandbox> current() const;
    // The running sandbox has other grants than the settings, so the next call will restart it.
    bool isOutdated() const;

    // Closing would end something: a background process, or whatever holds a token of keepInUse().
    bool isInUse() const;
    std::shared_ptr<void> keepInUse() const;

    // Fails when the thread's private workspace is on another machine than the one its driver works on.
    Result<> checkLocation() const;
    // The folder that a private workspace came from, on the machine where the driver works.
    QString origin() const;
    // Call it when a private workspace has been made, since that may be on another machine.
    void reconsider();

    // What the settings and the configuration ask for.
    const SandboxSpec &spec() const;
    // The same for a trial: an overlay, with no network, credentials, lasting HOME or writable mounts.
    SandboxSpec throwAwaySpec() const;

    Task<> close();

private:
    struct Private;
    std::unique_ptr<Private> d;
};

} // namespace paddock
