#include "core/tools/mcp/McpServers.h"

namespace paddock {

struct McpServers::Private {};

McpServers::McpServers(Session &) {}
McpServers::~McpServers() = default;

Task<QList<Tool>> McpServers::tools(Cancel)
{
    co_return QList<Tool>();
}

Task<> McpServers::close()
{
    co_return;
}

} // namespace paddock
