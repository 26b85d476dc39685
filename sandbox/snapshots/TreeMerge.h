#pragma once

#include "sandbox/snapshots/Trees.h"

namespace paddock::snapshots {

struct Conflict {
    std::string path;
    std::string resolution; // a sentence
};

struct MergedTree {
    Hash root{};
    std::vector<Conflict> conflicts;
};

// Brings a copy's changes since `base` into a folder. A conflict keeps both sides; `.git` is never touched.
MergedTree mergeTrees(Store &store, const Hash &base, const Hash &folder, const Hash &copy);

// Takes the change from `before` to `after` back out of the present, git's references too. A conflict keeps
// both sides.
MergedTree undoChange(Store &store, const Hash &before, const Hash &after, const Hash &present);

// Completes a change from one tree to another that was cut off somewhere. What has been edited since stays.
Hash completeChange(Store &store, const Hash &from, const Hash &to, const Hash &present);

} // namespace paddock::snapshots
