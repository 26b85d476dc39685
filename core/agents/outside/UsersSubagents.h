#pragma once

#include "base/OrderedJson.h"
#include "core/config/OutsideAgents.h"

namespace paddock {

// The subagents that the user has defined for Claude Code and limited to some tools, by name, with Paddock's
// tools in place of its own.
Json usersSubagents(const OutsideAgent &agent, const QStringList &tools, const QString &toolPrefix);

} // namespace paddock
