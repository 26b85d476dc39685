#include "ui/output/Install.h"

namespace paddock {

void installOutput(Workbench &) {}

} // namespace paddock
