#pragma once

#include "sandbox/snapshots/Trees.h"
#include "sandbox/snapshots/scan/Site.h"

namespace paddock::snapshots {

// When each version of a file was written. Times are no part of a snapshot, or no two would share a folder,
// so they are kept in a file of their own, which may be lost.
void noteFileTimes(const std::string &timesFile, std::string_view records);

// Gives each Place step, whose `time` is its version's key, that version's time.
void addFileTimes(const std::string &timesFile, Store &store, const Hash &result,
                  std::vector<scan::Step> &steps);

} // namespace paddock::snapshots
