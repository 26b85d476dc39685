#pragma once

#include "core/config/Catalog.h"
#include "core/net/HttpConnection.h"
#include "core/thread/ThreadState.h"

namespace paddock {

// The way from a sandbox to one model server. The sandbox knows only a placeholder for the key. Any command
// there can use it, so nothing in a request is trusted. Close it before it ends.
class Gateway {
public:
    struct Upstream {
        Endpoint endpoint;
        QString key;

        bool operator==(const Upstream &) const = default;
    };
    // A request that went out, however it ended.
    struct Passed {
        event::Assistant response;
        Exchange exchange;
        bool offersTools = false;
    };
    struct Owner {
        // Holds a request. It may give the bytes of a response, and then the server is not asked.
        std::function<Task<Result<QByteArray>>(bool offersTools, Cancel gone)> admit;
        // Once for each request that was admitted without those, before the sandbox has the end of its
        // response.
        std::function<void(Passed)> passed;
    };

    Gateway(ThreadState &thread, Upstream upstream, Owner owner);

    const Upstream &upstream() const { return m_upstream; }
    QMap<QString, QString> variables(int port) const;
    // Why the last request was refused or failed; empty when it was not.
    const QString &complaint() const { return m_complaint; }

    void serve(std::shared_ptr<Channel> channel);
    // Ends all connections. New ones are still served.
    Task<> close();

private:
    struct Refusal {
        int status = 400;
        QString why;
    };
    struct Request {
        HttpConnection::Head head;
        QString path; // below the base URL
        QByteArray body;
        QString model;
        bool offersTools = false;
    };

    Task<> serveAll(std::shared_ptr<Channel> channel);
    Task<std::optional<Refusal>> answer(HttpConnection &connection, HttpConnection::Head head);
    std::optional<Protocol> protocolAt(const QString &path) const;
    Task<std::optional<Refusal>> forward(HttpConnection &connection, Request request);
    void account(const Request &request, event::Assistant &response, qint64 uncountedTokens,
                 qsizetype receivedBytes) const;

    ThreadState &m_thread;
    const Upstream m_upstream;
    const Owner m_owner;
    const QByteArray m_placeholder;
    QString m_complaint;
    QList<Channel *> m_channels;
    TaskScope m_tasks;
};

} // namespace paddock
