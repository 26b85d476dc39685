#pragma once

#include "core/net/JsonRpcPeer.h"
#include "core/tools/mcp/McpTransport.h"

namespace paddock {

// One server, from the handshake until it is lost. Close it before it ends.
class McpConnection {
public:
    struct Request {
        QString method;
        Json params;
        double seconds = 0; // to wait; 0 for no limit
        Cancel cancel;
        HttpHeaders headers; // what the stateless protocol mirrors from the params
        std::function<void(const QString &)> onProgress;
    };

    McpConnection(SandboxHost &host, McpSpec spec, Secrets &secrets);

    Task<Result<>> open(Cancel cancel);
    // Error::Kind::NotFound says that the server did not act on it.
    Task<Result<Json>> request(Request request);
    Task<> close();

    bool isOpen() const { return !m_peer.isLost() && !m_isStale; }
    bool needsSignIn() const { return m_transport->needsSignIn; }
    const QString &instructions() const { return m_instructions; }
    // False once the server has announced a change since the last listing.
    bool isListCurrent() const { return m_listIsCurrent && !m_isDeaf; }
    Task<Result<QList<Json>>> listTools(Cancel cancel);

private:
    Task<Result<Json>> shakeHands(Cancel cancel);
    Task<> subscribeToChanges();
    Task<Result<>> send(Json message, Cancel cancel);
    void hear(const QString &method, const Json &params);
    bool isStateless() const;

    McpSpec m_spec;
    std::unique_ptr<McpTransport> m_transport;
    JsonRpcPeer m_peer;
    QHash<qint64, Request> m_pending;
    QString m_instructions;
    bool m_hasTools = false;
    bool m_listIsCurrent = false;
    bool m_isDeaf = false;  // its subscription ended, so changes would go unheard
    bool m_isStale = false; // the server is unreachable, or has forgotten this session
    TaskScope m_tasks;
};

} // namespace paddock
