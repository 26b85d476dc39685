#pragma once

#include "core/tools/Tool.h"

namespace paddock {

class Session;

// The MCP servers that a thread's configuration names. With none, this costs nothing.
class McpServers {
public:
    explicit McpServers(Session &session);
    ~McpServers();

    // Their tools, named mcp__SERVER__TOOL. Call it for each step: it connects on first use and lists
    // again only after a change. A server that fails is reported in the thread and offers no tools.
    Task<QList<Tool>> tools(Cancel cancel);
    // Await this before the sandbox closes.
    Task<> close();

private:
    struct Private;
    std::unique_ptr<Private> d;
};

} // namespace paddock
