#pragma once

#include "core/tools/Tool.h"

namespace paddock {

// Read, Write, Edit, Grep, List, Bash, Process and Ask.
QList<Tool> builtinTools();

} // namespace paddock
