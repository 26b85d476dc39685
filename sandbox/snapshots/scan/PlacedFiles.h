#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace paddock::scan {

// Times are in nanoseconds.
struct PlacedFile {
    std::string path;
    int64_t ownTime = 0;      // when this version was written
    int64_t replacedTime = 0; // when the one that it replaces was, or was removed
    bool mayLookOld = false;
};

// Dates files that a restore has put back so that build tools rebuild what is stale. They are new, and keep
// their order. But one that was older than something which stays gets its own time, so that an outdated
// output stays outdated, unless something that stays may have been built from the version that it replaces.
void setTimes(int workspace, std::vector<PlacedFile> files);

} // namespace paddock::scan
