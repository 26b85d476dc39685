#pragma once

#include "core/providers/Http.h"
#include "core/tools/mcp/McpSpec.h"

namespace paddock {

class Session;

// Carries JSON-RPC messages to and from one server, for the length of one connection.
class McpTransport {
public:
    static constexpr qsizetype maxMessageBytes = 32 << 20;

    virtual ~McpTransport() = default;

    virtual Task<Result<>> open() = 0;
    // Error::Kind::NotFound says that the server did not act on the message, so it is safe to repeat.
    virtual Task<Result<>> send(QJsonObject message, HttpHeaders headers, Cancel cancel) = 0;
    // Starts to take the messages that belong to no request, where that needs asking for.
    virtual void listen() {}
    virtual Task<> close() = 0;

    QString protocolVersion; // once agreed
    std::function<void(const QJsonObject &)> onMessage;
    std::function<void(const Error &)> onLost;

protected:
    // Passes on one message or a batch, and skips anything else: servers print banners.
    void deliver(const QByteArray &text) const;
    void reportLoss(const Error &error) const;
};

std::shared_ptr<McpTransport> makeStdioTransport(Session &session, const McpSpec &spec);
std::shared_ptr<McpTransport> makeHttpTransport(const McpSpec &spec);

} // namespace paddock
