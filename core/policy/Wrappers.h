#pragma once

#include "core/policy/Shell.h"

namespace paddock {

// The parts of a shell text as a deny rule must see them. Each command appears in every plain form that
// it may come down to: without assignments, folders and leading options, and out of wrappers such as env,
// xargs and sh -c. It is not `complete` when something runs commands that cannot be seen from here.
ShellParts unwrapShell(const QString &text);

} // namespace paddock
