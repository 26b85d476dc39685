#pragma once

#include "core/config/Config.h"
#include "core/tools/Tool.h"

// Finds rules that can match nothing. Each gets a sentence, which names its file if it has one.
namespace paddock {

// Among the thread's rules and the configuration's. Paths are judged only when there is a workspace.
QStringList idleRules(const Settings &settings, const Config &config);
// Among the rules for a running MCP server's tools, which the above cannot know.
QStringList idleMcpRules(const Settings &settings, const Config &config, const QList<Tool> &mcpTools);

} // namespace paddock
