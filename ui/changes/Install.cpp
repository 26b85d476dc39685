#include "ui/changes/Install.h"

namespace paddock {

void installChanges(Workbench &) {}

} // namespace paddock
