#include "ui/exchange/Install.h"

namespace paddock {

void installExchange(Workbench &) {}

} // namespace paddock
