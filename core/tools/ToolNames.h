#pragma once

#include "core/config/Config.h"

namespace paddock {

// Paddock's own tools, then the configured ones. Those of MCP servers are known only once they run.
QStringList builtinToolNames();
QStringList knownToolNames(const Config &config);

// A configured tool of this name takes the place of the built-in one.
bool mayBeReplaced(const QString &name);

// Refuses a list of active tools with a name that means none.
Result<> checkToolNames(const QStringList &names, const Config &config);

// The checks of a loaded configuration that need to know the tools.
Result<> checkToolsOf(const Config &config);

} // namespace paddock
