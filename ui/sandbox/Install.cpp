#include "ui/sandbox/Install.h"

namespace paddock {

void installSandbox(Workbench &) {}

} // namespace paddock
