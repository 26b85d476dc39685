#pragma once

#include "sandbox/SandboxInfo.h"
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
    Task<> close();

private:
    struct Private;
    std::unique_ptr<Private> d;
};

} // namespace paddock
