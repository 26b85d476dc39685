#pragma once

#include "core/config/Config.h"
#include "core/policy/Policy.h"

namespace paddock {

// The rule, and the further ones that it stands for: Edit also for Write, Glob for List, mcp__docs for
// mcp__docs__*. All keep its text.
QList<Rule> meaningsOf(const Rule &rule, const Config &config);

// The meanings of the thread's rules, its agent's and the configuration's.
Rules rulesOf(const Settings &settings, const Config &config);

// How the names of a server's tools start.
QString mcpPrefix(const QString &server);

} // namespace paddock
