#pragma once

#include "core/workspace/SnapshotFiles.h"
#include "sandbox/SandboxInfo.h"

namespace paddock {

class Session;

// What a pending command did in a throw-away copy of the workspace.
struct Trial {
    QString command;
    QString output; // as the model would get it
    std::optional<int> exitCode;
    QString beforeRoot; // for the functions of SnapshotFiles.h, until the next gc
    QString afterRoot;
    QList<SnapshotChange> changes;
};

// True for the approval of a command in an isolating sandbox, on this machine or an SSH host.
bool canTryFirst(const SandboxInfo &sandbox, const event::Interrupt &interrupt);

// Runs the command of a pending approval, or `input` in its place, with the network off, no credentials and
// no writable mounts. The approval stays pending. Call it on core's thread.
Task<Result<Trial>> tryFirst(Session &session, QString interrupt, std::optional<QJsonObject> input = {},
                             Cancel cancel = {});

} // namespace paddock
