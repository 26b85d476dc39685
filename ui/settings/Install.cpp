#include "ui/settings/Install.h"

namespace paddock {

void installSettings(Workbench &) {}

} // namespace paddock
