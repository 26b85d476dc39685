#pragma once

#include "sandbox/snapshots/Trees.h"

namespace paddock::snapshots {

struct RestoreScope {
    std::vector<std::string> paths; // everything when empty
    bool includeGit = false;
};

struct RestorePlan {
    Hash result{};
    std::vector<std::string> blocked; // kept, because what is there now is not in any snapshot
    std::vector<std::string> lost;    // gone or replaced, and left out of the target
    std::vector<std::pair<std::string, uint16_t>> unreadable; // of `blocked`, with the target's mode
    std::vector<std::string> uncaptured;                      // of `blocked`, for their size or a tag
};

// The tree that a restore leaves: the target's, except for what is left out and for live repositories.
RestorePlan planRestore(Store &store, const Hash &present, const Hash &target,
                        const RestoreScope &scope = {});

} // namespace paddock::snapshots
