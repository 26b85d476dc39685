#pragma once

#include "core/providers/Http.h"
#include "core/tools/Tool.h"

namespace paddock {

// A listed tool, without its effect and function. Its name, mcp__SERVER__TOOL, suits every provider.
Tool toolFromMcp(const QString &server, const QJsonObject &listed);

// The result of tools/call.
ToolOutput outputFromMcp(const QJsonObject &result, qsizetype maxCharacters);

// The headers in which the stateless protocol repeats a call's name and marked arguments.
HttpHeaders mirroredHeaders(const QJsonObject &listed, const QJsonObject &arguments);

} // namespace paddock
