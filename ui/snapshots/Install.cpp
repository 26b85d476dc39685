#include "ui/snapshots/Install.h"

namespace paddock {

void installSnapshots(Workbench &) {}

} // namespace paddock
