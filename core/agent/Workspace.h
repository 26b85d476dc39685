#pragma once

#include "core/config/Paths.h"
#include "core/journal/Thread.h"

namespace paddock {

// Settles where a new thread works: a managed workspace for a scope, a private copy of the folder in its
// settings, or that folder itself.
Result<> assignWorkspace(Thread &thread, const Paths &paths, bool copy);

// The folder by its real path, if it exists. A remote driver's folder is taken as it is.
Result<QString> resolveWorkspace(const Settings &settings);
Result<> checkWorkspace(const Settings &settings);

// The folder whose project configuration applies.
QString projectFolder(const Settings &settings);

} // namespace paddock
