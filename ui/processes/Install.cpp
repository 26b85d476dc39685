#include "ui/processes/Install.h"

namespace paddock {

void installProcesses(Workbench &) {}

} // namespace paddock
