#pragma once

#include "base/TaskScope.h"
#include "core/net/Http.h"
#include "sandbox/client/Channel.h"

namespace paddock {

// The server's end of an HTTP/1.1 connection out of a sandbox. Close it before it ends.
class HttpConnection {
public:
    static constexpr qsizetype maxBodyBytes = 32 << 20;

    struct Head {
        QByteArray method;
        QByteArray path;                       // without its query
        QHash<QByteArray, QByteArray> headers; // by their names in lower case
    };

    explicit HttpConnection(std::shared_ptr<Channel> channel);

    // These fail with Error::Kind::Cancelled once the client has gone.
    Task<Result<Head>> readHead();
    Task<Result<QByteArray>> readBody(Head head);

    // The first part begins the response.
    void send(int status, const HttpHeaders &headers, const QByteArray &part, bool isLast);

    Cancel gone() const { return m_tasks.cancellation(); }
    Task<> close();

private:
    Task<> receive();
    Task<Result<QByteArray>> take(qsizetype size);
    Task<Result<QByteArray>> takeUpTo(QByteArray end);

    std::shared_ptr<Channel> m_channel;
    QByteArray m_received;
    Deferred<bool> m_news;
    bool m_isResponding = false;
    TaskScope m_tasks;
};

} // namespace paddock
