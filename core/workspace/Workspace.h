#pragma once

#include "core/workspace/HeldChanges.h"

namespace paddock {

// A thread's files: the sandbox that works on them, their secrets, their snapshots, and the changes that
// wait for a person. Each part uses only those before it.
struct Workspace {
    Workspace(ThreadState &thread, std::function<QStringList()> skillFolders)
        : sandbox(thread, std::move(skillFolders)),
          finder(thread, sandbox),
          checkpoints(thread, sandbox, finder),
          heldChanges(thread, sandbox, finder, checkpoints)
    {
    }

    SandboxHost sandbox;
    secrets::Finder finder;
    Checkpoints checkpoints;
    HeldChanges heldChanges;
};

} // namespace paddock
