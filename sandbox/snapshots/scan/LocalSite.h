#pragma once

#include "sandbox/snapshots/scan/Site.h"

#include <memory>

namespace paddock::scan {

// A folder that this process can open.
std::unique_ptr<Site> localSite(const std::string &path);

} // namespace paddock::scan
