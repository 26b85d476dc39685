#pragma once

#include "sandbox/protocol/Written.h"
#include "sandbox/snapshots/Trees.h"

namespace paddock::snapshots {

// `before` with those of the changes up to `after` that lie outside the paths which a call has written, and
// so were made by someone else while it ran. The paths are as in wire::Written.
Hash withOthersChanges(Store &store, const Hash &before, const Hash &after,
                       const std::set<std::string> &written);

// What differs between two trees of a local folder, but for the files that were changed after that time.
std::set<std::string> pathsChangedBy(Store &store, const Hash &before, const Hash &after,
                                     const std::string &folder, int64_t milliseconds);

// The trees on the way from one to another. From `found` to `left` it is the sandbox's work, except in turns.
struct SandboxShare {
    // Where others edited a file between two of the sandbox's changes to it.
    struct Turn {
        std::string call;
        Hash left{};
        Hash edited{};
    };

    Hash found{};
    Hash left{};
    std::vector<Turn> turns;
};
// A disputed file counts as the others'.
SandboxShare shareOfSandbox(Store &store, const Hash &before, const Hash &after,
                            const std::vector<wire::Written::File> &files);

} // namespace paddock::snapshots
