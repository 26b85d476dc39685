#include "ui/compare/Install.h"

namespace paddock {

void installCompare(Workbench &) {}

} // namespace paddock
