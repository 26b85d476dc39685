#pragma once

#include "base/OrderedJson.h"
#include "base/TaskScope.h"
#include "core/net/Http.h"
#include "core/tools/mcp/McpSpec.h"

namespace paddock {

class SandboxHost;

// Carries JSON-RPC messages to and from one server, for the length of one connection.
class McpTransport {
public:
    static constexpr qsizetype maxMessageBytes = 32 << 20;

    virtual ~McpTransport() = default;

    virtual Task<Result<>> open(Cancel cancel) = 0;
    // Error::Kind::NotFound says that the server did not act on the message, so it is safe to repeat.
    virtual Task<Result<>> send(Json message, HttpHeaders headers, Cancel cancel) = 0;
    // Starts to take the messages that belong to no request, where that needs asking for.
    virtual void listen() {}
    virtual Task<> close() = 0;

    QString protocolVersion; // once agreed
    bool needsSignIn = false;
    std::function<void(const QByteArray &)> onText;
    std::function<void(const Error &)> onLost;

protected:
    TaskScope m_tasks; // joined in close()
};

std::unique_ptr<McpTransport> makeStdioTransport(SandboxHost &host, const McpSpec &spec);
std::unique_ptr<McpTransport> makeHttpTransport(const McpSpec &spec, Secrets &secrets);

} // namespace paddock
