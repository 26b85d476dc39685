#pragma once

#include "sandbox/snapshots/TreeMerge.h"

namespace paddock::snapshots {

// Takes back what happened to a git folder between `before` and `after`, in the one that is there now. It
// goes by references, stashes and staged files, however git stores them, and removes no object.
MaybeEntry undoInGitFolder(Store &store, const std::string &path, const MaybeEntry &before,
                           const MaybeEntry &after, const MaybeEntry &present,
                           std::vector<Conflict> &conflicts);

} // namespace paddock::snapshots
