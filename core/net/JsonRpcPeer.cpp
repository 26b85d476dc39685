#include "core/net/JsonRpcPeer.h"

#include <QTimer>

namespace paddock {

namespace {

constexpr int methodNotFound = -32601;
constexpr int invalidParams = -32602;
constexpr int internalError = -32603;

int codeOf(const Error &error)
{
    return error.kind == Error::Kind::NotFound ? methodNotFound
           : error.kind == Error::Kind::Usage  ? invalidParams
                                               : internalError;
}

} // namespace

Task<Result<Json>> JsonRpcPeer::request(Request request)
{
    if (request.cancel.stop_requested())
        co_return cancelled();
    if (m_loss)
        co_return fail(m_loss->message, Error::Kind::NotFound);
    const qint64 id = m_nextId++;
    const Deferred<Result<Json>> answer = m_pending[id];
    const auto giveUp = [&](const Error &error) {
        if (!answer.isResolved() && request.onGivingUp)
            request.onGivingUp(error);
        answer.resolve(fail(error));
    };
    QTimer deadline;
    deadline.callOnTimeout([&] {
        giveUp({QString("It did not answer %1 within %2 s.").arg(request.method).arg(request.seconds)});
    });
    if (request.seconds > 0)
        deadline.start(qRound(request.seconds * 1000));
    const std::stop_callback onCancel(request.cancel, [&] { giveUp(cancelled().value()); });

    std::stop_source answered;
    m_tasks.spawn(
        transmit({{"jsonrpc", "2.0"}, {"id", id}, {"method", request.method}, {"params", request.params}},
                 answer, answered.get_token()));
    const Result<Json> result = co_await answer;
    m_pending.remove(id);
    answered.request_stop();
    co_return result;
}

Task<> JsonRpcPeer::transmit(Json message, Deferred<Result<Json>> answer, Cancel cancel)
{
    if (const Result<> sent = co_await m_handlers.send(message, cancel); !sent)
        answer.resolve(fail(sent.error()));
}

Deferred<bool> JsonRpcPeer::notify(const QString &method, const Json &params)
{
    return m_tasks.spawn(post({{"jsonrpc", "2.0"}, {"method", method}, {"params", params}}));
}

// For messages that get no answer. Nobody learns of a failure, so the wait for a transport is short.
Task<bool> JsonRpcPeer::post(Json message)
{
    std::stop_source givenUp;
    const std::stop_callback onLoss(m_tasks.cancellation(), [&] { givenUp.request_stop(); });
    QTimer deadline;
    deadline.callOnTimeout([&] { givenUp.request_stop(); });
    deadline.start(std::chrono::seconds(5));
    co_return !m_loss && co_await m_handlers.send(message, givenUp.get_token());
}

Task<> JsonRpcPeer::serve(Json request)
{
    const Result<Json> result =
        co_await m_handlers.onRequest(request["method"].toString(), request["params"]);
    Json reply{{"jsonrpc", "2.0"}, {"id", request["id"]}, {"result", result.value_or(Json())}};
    if (!result)
        reply.set("error", {{"code", codeOf(result.error())}, {"message", result.error().message}});
    co_await post(reply);
}

void JsonRpcPeer::receive(const QByteArray &text)
{
    const Json parsed = Json::parse(text).value_or(Json());
    for (const Json &message : parsed.isArray() ? parsed.items() : QList{parsed}) {
        const Json error = message["error"];
        if (message.contains("method") && message.contains("id"))
            m_tasks.spawn(serve(message));
        else if (message.contains("method"))
            m_handlers.onNotification(message["method"].toString(), message["params"]);
        else if (error.isObject())
            m_pending.value(message["id"].toInteger())
                .resolve(fail(QString("It answered with error %1: %2")
                                  .arg(error["code"].toInteger())
                                  .arg(error["message"].toString().left(2000)),
                              Error::Kind::Usage));
        else
            m_pending.value(message["id"].toInteger()).resolve(message["result"]);
    }
}

void JsonRpcPeer::lose(const Error &error)
{
    m_loss = m_loss.value_or(error);
    m_tasks.cancel();
    for (const auto &answer : std::as_const(m_pending))
        answer.resolve(fail(*m_loss));
}

Task<> JsonRpcPeer::close()
{
    lose({"The connection was closed."});
    return m_tasks.join();
}

} // namespace paddock
