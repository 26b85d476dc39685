#pragma once

#include "core/calls/CallRunner.h"

namespace paddock {

// What decides a thread's next reply and its calls. It records replies with `thread.record`, and takes every
// call through the ledger, which gives it approvals, snapshots, undo and recovery.
class Agent {
public:
    struct Parts {
        ThreadState &thread;
        Workspace &workspace;
        Hooks &hooks;
        Toolbox &toolbox;
        CallLedger &ledger;
        CallRunner &runner;
    };
    using Factory = std::function<std::unique_ptr<Agent>(const Parts &)>;

    struct Capabilities {
        bool compacts = false;
    };

    virtual ~Agent() = default;
    virtual Capabilities capabilities() const { return {}; }

    // Gets the thread's whole events in order, its own too. After a rewind comes `forget`, and then all anew.
    virtual void observe(const Event &) {}
    virtual void forget() {}

    // Before a prompt or an answer is recorded: adds the keys that it uses to the thread's secrets.
    virtual Task<Result<>> prepare(Cancel) { co_return success(); }
    // Goes on from whatever the journal says, until it is done, a person is needed or a limit is reached. So
    // a new prompt, an answer and recovery from a crash all take the same path.
    virtual Task<Result<event::End>> run(Cancel cancel) = 0;
    virtual Task<Result<>> compact(Cancel) { co_return success(); }
    virtual Task<> close() { co_return; }
};

} // namespace paddock
