#pragma once

#include "core/tools/mcp/McpServer.h"

#include <list>

namespace paddock {

// The MCP servers that a thread's configuration names. With none, this costs nothing.
class McpServers {
public:
    McpServers(ThreadState &thread, SandboxHost &host) : m_thread(thread), m_host(host) {}

    // Their tools, named mcp__SERVER__TOOL. Call it for each step: it connects on first use and lists
    // again only after a change. A server that fails is reported in the thread and offers no tools.
    Task<QList<Tool>> tools(Cancel cancel);
    // For the system prompt: what those say of themselves that have a tool among these.
    QString instructionsFor(const QList<Tool> &tools) const;
    // Await this before the sandbox closes.
    Task<> close() { return keepOnly({}); }

private:
    // Closes the servers that are not, or no longer so, in `wanted`.
    Task<> keepOnly(QJsonObject wanted);

    ThreadState &m_thread;
    SandboxHost &m_host;
    std::list<McpServer> m_all;
    QMap<QString, McpServer *> m_servers;
};

} // namespace paddock
