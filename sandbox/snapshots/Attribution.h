#pragma once

#include "sandbox/protocol/Written.h"
#include "sandbox/snapshots/Trees.h"

namespace paddock::snapshots {

// `before` with those of the changes up to `after` that lie outside the paths which a call has written, and
// so were made by someone else while it ran. The paths are as in wire::Written.
Hash withOthersChanges(Store &store, const Hash &before, const Hash &after,
                       const std::set<std::string> &written);

// Two trees on the way from one to another. Between them lies what the sandbox did, and all else is others'.
struct SandboxShare {
    Hash found{};
    Hash left{};
};
// A disputed file counts as the others'.
SandboxShare shareOfSandbox(Store &store, const Hash &before, const Hash &after,
                            const std::vector<wire::Written::File> &files);

} // namespace paddock::snapshots
