#pragma once

#include "core/config/Config.h"
#include "core/tools/Tool.h"

namespace paddock {

class Session;

// What the schema cannot check of `customTools` and `context`. An error names the file, the key and the fix.
Result<> checkCustomTools(const Config &config);

// The configuration's `customTools`, once checked.
QList<Tool> customTools(Session &session);

} // namespace paddock
