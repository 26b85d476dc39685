#pragma once

#include "core/tools/Tool.h"
#include "core/tools/mcp/McpSpec.h"

namespace paddock {

class McpConnection;
class Session;

// One configured server across its connections: when it is lost, the next step or call connects again.
class McpServer : public std::enable_shared_from_this<McpServer> {
public:
    McpServer(Session &session, QString name, QJsonObject entry);

    const QJsonObject &entry() const { return m_entry; }
    Task<QList<Tool>> tools(Cancel cancel);
    Task<> close();

private:
    using Connection = std::shared_ptr<McpConnection>;

    Task<Result<Connection>> connection(Cancel cancel);
    Task<Result<Connection>> connectAnew(Cancel cancel);
    Task<Result<>> refreshTools(Cancel cancel);
    Tool makeTool(const QJsonObject &listed);
    static Task<ToolOutput> callIfThere(std::shared_ptr<McpServer> server, QJsonObject listed,
                                        Invocation invocation);
    Task<Result<QJsonObject>> call(QJsonObject listed, Invocation invocation);

    Session &m_session;
    QString m_name;
    QJsonObject m_entry;
    Result<McpSpec> m_spec;
    Connection m_connection;
    QString m_sandboxRun; // in which that connection's server started
    std::optional<Deferred<Result<Connection>>> m_connecting;
    QList<Tool> m_tools;
    QString m_failure; // why it offers no tools in this run
};

} // namespace paddock
