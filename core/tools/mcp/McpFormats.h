#pragma once

#include "core/net/Http.h"
#include "core/tools/Tool.h"

namespace paddock {

// A listed tool, without its effect and function. Its name, mcp__SERVER__TOOL, suits every provider.
Tool toolFromMcp(const QString &server, const Json &listed);

// The result of tools/call.
ToolOutput outputFromMcp(const Json &result);

// The headers in which the stateless protocol repeats a call's name and marked arguments.
HttpHeaders mirroredHeaders(const Json &listed, const Json &arguments);

} // namespace paddock
