#pragma once

#include "core/tools/Tool.h"

namespace paddock {

// WebFetch and Agent need a thread, whose Toolbox gives them their functions.
QList<Tool> builtinTools();

} // namespace paddock
