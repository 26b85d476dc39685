#include "ui/calls/Install.h"

namespace paddock {

void installCalls(Workbench &) {}

} // namespace paddock
