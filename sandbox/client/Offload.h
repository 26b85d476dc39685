#pragma once

#include "sandbox/client/SandboxPrivate.h"

#include <QTimer>

namespace paddock {

class MirrorPeer;

// Runs a sandbox's commands in a pod. The workspace on this machine stays the one that counts: its changes go
// there before each command, and the pod's come back after it. They are written by a command in the sandbox
// here, so the pod can do no more to this machine than any command can, and losing it costs only what had not
// come back.
class Sandbox::Private::Offload {
public:
    explicit Offload(Private &home);

    Sandbox &pod() const { return *m_pod; }

    Task<> stop();
    Task<Result<std::shared_ptr<Process>>> spawn(ProcessSpec command, OutputSink sink, Cancel cancel);
    // For what runs between commands, such as a server or a shell.
    Task<bool> catchUp();

private:
    class Command;

    bool isInStep() const;
    // Both ways, and gives notes on what could not be written here. With `mayStart`, a pod that is new or out
    // of step is filled afresh.
    Task<Result<QByteArray>> exchange(bool mayStart);
    Task<Result<QByteArray>> bringHome();
    Task<Result<QByteArray>> send(std::shared_ptr<MirrorPeer> from, std::shared_ptr<MirrorPeer> to);
    Task<Result<>> connectPeers();
    Task<ProcessEnd> conclude(ProcessEnd end, std::weak_ptr<MirrorPeer> peer, OutputSink sink);
    Task<> beat();

    Private &m_home;
    std::shared_ptr<Sandbox> m_pod;
    std::shared_ptr<MirrorPeer> m_here;
    std::shared_ptr<MirrorPeer> m_there;
    Deferred<bool> m_lastTurn;
    std::shared_ptr<void> m_interactive = std::make_shared<bool>(); // held by each shell or server that runs
    QTimer m_heartbeat;
    int m_unansweredBeats = 0;
};

} // namespace paddock
