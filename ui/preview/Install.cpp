#include "ui/preview/Install.h"

namespace paddock {

void installPreview(Workbench &) {}

} // namespace paddock
