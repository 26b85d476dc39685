#include "core/tools/mcp/McpServers.h"

#include "core/agent/Session.h"
#include "core/tools/mcp/McpServer.h"

namespace paddock {

struct McpServers::Private {
    Session &session;
    QMap<QString, std::shared_ptr<McpServer>> servers;

    // Closes the servers that are not, or no longer so, in `wanted`.
    Task<> keepOnly(const QJsonObject wanted)
    {
        std::vector<Task<>> closing;
        for (const QString &name : servers.keys()) {
            if (wanted[name] != servers[name]->entry())
                closing.push_back(servers.take(name)->close());
        }
        for (Task<> &task : closing)
            co_await task;
    }
};

McpServers::McpServers(Session &session) : d(std::make_unique<Private>(Private{session})) {}
McpServers::~McpServers() = default;

Task<QList<Tool>> McpServers::tools(Cancel cancel)
{
    const QJsonObject configured = d->session.config().section("mcpServers").toObject();
    co_await d->keepOnly(configured);
    std::vector<Task<QList<Tool>>> listings;
    for (const QString &name : configured.keys()) {
        if (configured[name]["disabled"].toBool())
            continue;
        if (!d->servers.contains(name))
            d->servers[name] = std::make_shared<McpServer>(d->session, name, configured[name].toObject());
        listings.push_back(d->servers[name]->tools(cancel));
    }
    QList<Tool> tools;
    for (auto &listing : listings)
        tools += co_await listing;
    co_return tools;
}

Task<> McpServers::close()
{
    return d->keepOnly({});
}

} // namespace paddock
