#pragma once

#include "core/tools/mcp/McpTransport.h"

#include <QHash>

namespace paddock {

// JSON-RPC with one server, from the handshake until the server is lost. Whoever calls a coroutine of it
// keeps it alive.
class McpConnection : public std::enable_shared_from_this<McpConnection> {
public:
    struct Request {
        QString method;
        QJsonObject params;
        double seconds = 0; // to wait; 0 for no limit
        Cancel cancel;
        HttpHeaders headers; // what the stateless protocol mirrors from the params
        std::function<void(const QString &)> onProgress;
    };

    McpConnection(Session &session, McpSpec spec);
    ~McpConnection();

    Task<Result<>> open(Cancel cancel);
    // Error::Kind::NotFound says that the server did not act on it.
    Task<Result<QJsonObject>> request(Request request);
    Task<> close();

    bool isOpen() const { return !m_loss && !m_isStale; }
    // False once the server has announced a change since the last listing.
    bool isListCurrent() const { return m_listIsCurrent && !m_isDeaf; }
    Task<Result<QList<QJsonObject>>> listTools(Cancel cancel);

private:
    struct Pending {
        Deferred<Result<QJsonObject>> answer;
        std::function<void(const QString &)> onProgress;
    };

    Task<Result<QJsonObject>> shakeHands(Cancel cancel);
    Task<> subscribeToChanges();
    Task<> transmit(QJsonObject message, HttpHeaders headers, Cancel cancel);
    Task<> notify(QJsonObject message);
    void receive(const QJsonObject &message);
    void lose(const Error &error);
    bool isStateless() const;

    McpSpec m_spec;
    std::shared_ptr<McpTransport> m_transport;
    QHash<qint64, Pending> m_pending;
    qint64 m_nextId = 1;
    bool m_hasTools = false;
    bool m_listIsCurrent = false;
    bool m_isDeaf = false;  // its subscription ended, so changes would go unheard
    bool m_isStale = false; // the server is unreachable, or has forgotten this session
    std::optional<Error> m_loss;
    std::stop_source m_lost;
};

} // namespace paddock
