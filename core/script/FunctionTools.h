#pragma once

#include "core/tools/custom/CustomTools.h"

namespace paddock {

class UserModules;

// They call a file's `execute(input, {session, sandbox, storage, context})`, and its
// `describe({context, sandbox})` if it has one. Nothing is read or started before the first call.
FunctionTools functionToolsOf(UserModules &modules);

} // namespace paddock
