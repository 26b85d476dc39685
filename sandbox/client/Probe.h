#pragma once

#include "base/Async.h"
#include "sandbox/SandboxSpec.h"

namespace paddock {

// Starts the spec's driver, uses it and stops it. Gives one line on what was found, or why it failed and
// how to fix that. The error is NotFound when the driver is merely not configured. An empty workspace
// stands for a throw-away folder.
Task<Result<QString>> probeDriver(SandboxSpec spec);

} // namespace paddock
