#pragma once

#include "core/tools/Tool.h"
#include "core/tools/mcp/McpSpec.h"

namespace paddock {

class McpConnection;
class SandboxHost;
class ThreadState;

// One configured server across its connections: when it is lost, the next step or call connects again.
class McpServer {
public:
    McpServer(ThreadState &thread, SandboxHost &host, QString name, QJsonObject entry);

    const QJsonObject &entry() const { return m_entry; }
    Task<QList<Tool>> tools(Cancel cancel);
    QString instructions() const; // its own words on how to use them; may be empty
    Task<> close();
    // It is gone from the configuration, but a step may still hold its tools.
    bool isRetired = false;

private:
    using Connection = std::shared_ptr<McpConnection>;

    Task<Result<Connection>> connection(Cancel cancel);
    Task<Result<Connection>> connectAnew(Cancel cancel);
    Task<Result<>> refreshTools(Cancel cancel);
    Tool makeTool(const Json &listed);
    Task<ToolOutput> execute(Json listed, Invocation invocation);
    Task<Result<Json>> call(Json listed, Invocation invocation, Json state = {});

    ThreadState &m_thread;
    SandboxHost &m_host;
    QString m_name;
    QJsonObject m_entry;
    Result<McpSpec> m_spec;
    Connection m_connection;
    QString m_sandboxRun; // in which that connection's server started
    std::optional<Deferred<Result<Connection>>> m_connecting;
    QList<Tool> m_tools;
    bool m_needsSignIn = false;
    QString m_failure; // why it offers no tools in this run
};

} // namespace paddock
