#pragma once

#include "sandbox/snapshots/Trees.h"

namespace paddock::snapshots {

// Takes to the disk what differs between two trees of a local folder, as far as it can.
void syncChanges(Store &store, const std::string &folder, const Hash &before, const Hash &after);

} // namespace paddock::snapshots
