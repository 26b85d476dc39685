#pragma once

#include "sandbox/snapshots/Trees.h"

namespace paddock::snapshots {

// `before` with those of the changes up to `after` that lie outside the paths which a call has written, and
// so were made by someone else while it ran. The paths are as in wire::Written.
Hash withOthersChanges(Store &store, const Hash &before, const Hash &after,
                       const std::set<std::string> &written);

} // namespace paddock::snapshots
