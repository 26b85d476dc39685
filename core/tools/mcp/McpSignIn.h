#pragma once

#include "base/Async.h"
#include "core/tools/mcp/McpSpec.h"

// OAuth for MCP servers. Tokens are kept in the system keyring, and without one until the process ends.
namespace paddock::mcp {

// Has the user agree in a browser, at the address that `show` gets. Gives a warning when nothing could be
// stored.
Task<Result<QString>> signIn(McpSpec spec, std::function<void(const QUrl &)> show, Cancel cancel);
Task<Result<>> signOut(McpSpec spec, Cancel cancel);

// For a server that has refused `refused`, or wanted one: the stored token, or else a refreshed one. Empty
// when the user has to sign in.
Task<QString> nextToken(QString server, QString refused, Cancel cancel);

} // namespace paddock::mcp
