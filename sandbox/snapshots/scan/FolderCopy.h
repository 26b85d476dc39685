#pragma once

#include "sandbox/snapshots/scan/Site.h"

namespace paddock::scan {

// Fills an empty folder with all that `source` holds, times included, sharing blocks where the file system
// can. The copy gets a repository of its own where the source's lies outside it. Gives the paths that were
// too large for the disk or could not be read. Follows no symlink, and throws Failure.
std::vector<std::string> copyFolder(const std::string &source, const std::string &copy, const Rules &rules);

} // namespace paddock::scan
