#include "ui/files/Install.h"

namespace paddock {

void installFiles(Workbench &) {}

} // namespace paddock
