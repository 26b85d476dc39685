#pragma once

#include "core/config/Config.h"
#include "core/journal/Thread.h"

namespace paddock {

// Settles where a new thread works: a managed workspace for a scope, a private copy of the folder in its
// settings, or that folder itself.
Result<> assignWorkspace(Thread &thread, const Paths &paths, bool copy);
// The same for a thread whose settings now name another folder.
Result<> adoptWorkspace(Settings &settings, const Paths &paths);
// Fails when the folder is gone. A remote driver's folder is taken on trust.
Result<> checkWorkspace(const Settings &settings);

// The current folder, unless that is the root or the home folder.
Result<QString> defaultWorkspace();
// The folder whose project configuration applies.
QString projectFolder(const Settings &settings);
Result<Config> loadConfigFor(const Settings &settings, const Paths &paths);

} // namespace paddock
