#include "ui/inspector/Install.h"

namespace paddock {

void installInspector(Workbench &) {}

} // namespace paddock
