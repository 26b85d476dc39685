#include "ui/script/Install.h"

namespace paddock {

void installScript(Workbench &) {}

} // namespace paddock
