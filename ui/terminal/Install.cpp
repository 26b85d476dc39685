#include "ui/terminal/Install.h"

namespace paddock {

void installTerminal(Workbench &) {}

} // namespace paddock
