#pragma once

#include "sandbox/base/Async.h"
#include "sandbox/base/Result.h"

namespace paddock {

// Removes the containers and custom instances whose holder has died, and says how many there were.
// A sandbox does this by itself when it makes an instance, after taking over its own owner's.
Task<Result<int>> removeOrphanInstances(QString database);

} // namespace paddock
