#pragma once

#include "core/tools/Tool.h"

namespace paddock {

// Runs a command as Bash does: with live output, a capped log, and a cleaned result that has `stdout`,
// `stderr` and `exitCode`. One that still runs after `wait` is left running, and has a `processId` instead.
Task<ToolOutput> runCommand(Invocation call, ProcessSpec spec,
                            std::optional<std::chrono::milliseconds> wait = {});

} // namespace paddock
