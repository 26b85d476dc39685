#pragma once

#include "core/tools/Tool.h"
#include "core/workspace/Workspace.h"

namespace paddock {

// Runs the thread's check between two snapshots, and records the verdict. It needs a Hold.
Task<Result<>> runCheck(ThreadState &thread, Workspace &workspace, Cancel cancel);

// Only the command, in the sandbox of `call`. An error means that it has no verdict.
Task<Result<event::Checked>> executeCheck(QString command, Config config, Invocation call);

} // namespace paddock
