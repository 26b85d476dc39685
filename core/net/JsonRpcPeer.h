#pragma once

#include "base/OrderedJson.h"
#include "base/TaskScope.h"

#include <QHash>

namespace paddock {

// One end of a JSON-RPC 2.0 connection, over any transport. Either end may ask. Close it before it ends.
class JsonRpcPeer {
public:
    struct Handlers {
        // The cancel comes once a request has its answer. An error fails the request.
        std::function<Task<Result<>>(Json message, Cancel)> send;
        // Error::Kind::NotFound says that there is no such method, and Usage that the parameters are wrong.
        std::function<Task<Result<Json>>(QString method, Json params)> onRequest;
        std::function<void(const QString &method, const Json &params)> onNotification;
    };
    struct Request {
        QString method;
        Json params;
        double seconds = 0; // to wait; 0 for no limit
        Cancel cancel;
        std::function<void(const Error &)> onGivingUp; // on a cancel, or when the time is up
    };

    explicit JsonRpcPeer(Handlers handlers) : m_handlers(std::move(handlers)) {}

    qint64 nextId() const { return m_nextId; }
    // The other end's error has Error::Kind::Usage, and NotFound says that nothing was sent.
    Task<Result<Json>> request(Request request);
    Deferred<bool> notify(const QString &method, const Json &params = {});
    // Takes one message or a batch, and skips anything else: programs print banners.
    void receive(const QByteArray &text);

    bool isLost() const { return m_loss.has_value(); }
    void lose(const Error &error);
    Task<> close();

private:
    Task<> transmit(Json message, Deferred<Result<Json>> answer, Cancel cancel);
    Task<bool> post(Json message);
    Task<> serve(Json request);

    Handlers m_handlers;
    QHash<qint64, Deferred<Result<Json>>> m_pending;
    qint64 m_nextId = 1;
    std::optional<Error> m_loss;
    TaskScope m_tasks;
};

} // namespace paddock
