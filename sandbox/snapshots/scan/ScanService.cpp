#include "sandbox/snapshots/scan/ScanService.h"

namespace paddock::scan {

void serveWorkspace(const std::string &, int) {}

} // namespace paddock::scan
