#include "ui/models/Install.h"

namespace paddock {

void installModels(Workbench &) {}

} // namespace paddock
