#pragma once

#include "sandbox/layout/Git.h"
#include "sandbox/protocol/Guarding.h"

namespace paddock::warden {

// Whether git gives `merged` when it brings into `ours` the change between two of the `known` texts, as a
// merge, a rebase or a stash does. The labels of its conflict markers must be plain words.
bool isMergeOf(const layout::Git &git, const std::string &merged, const std::string &ours,
               const wire::Strings &known);

} // namespace paddock::warden
