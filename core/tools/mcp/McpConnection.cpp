#include "core/tools/mcp/McpConnection.h"

#include "core/agent/Cancellation.h"

#include <QSet>
#include <QTimer>

namespace paddock {

namespace {

constexpr auto statelessVersion = "2026-07-28";
const QStringList handshakeVersions{"2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"};
constexpr int methodNotFound = -32601;
constexpr int maxPages = 1000;
constexpr int maxTools = 1000;

QJsonObject clientInfo()
{
    return {{"name", "paddock"}, {"title", "Paddock"}, {"version", PADDOCK_VERSION}};
}

} // namespace

McpConnection::McpConnection(Session &session, McpSpec spec)
    : m_spec(std::move(spec)),
      m_transport(m_spec.command.isEmpty() ? makeHttpTransport(m_spec) : makeStdioTransport(session, m_spec))
{
    m_transport->onMessage = std::bind_front(&McpConnection::receive, this);
    m_transport->onLost = std::bind_front(&McpConnection::lose, this);
}

McpConnection::~McpConnection()
{
    m_transport->onMessage = {};
    m_transport->onLost = {};
}

bool McpConnection::isStateless() const
{
    return m_transport->protocolVersion == statelessVersion;
}

Task<Result<>> McpConnection::open(Cancel cancel)
{
    if (const Result<> opened = co_await unlessCancelled(m_transport->open(), cancel); !opened)
        co_return opened;
    const auto greeting = co_await shakeHands(cancel);
    if (!greeting)
        co_return fail(greeting.error());
    const QJsonValue tools = (*greeting)["capabilities"]["tools"];
    m_hasTools = tools.isObject();
    if (!isStateless()) {
        co_await notify({{"method", "notifications/initialized"}});
        m_transport->listen();
    } else if (tools["listChanged"].toBool()) {
        subscribeToChanges();
    }
    co_return success();
}

// Nearly every server takes `initialize`, and some old ones end on anything else, so it is tried first.
Task<Result<QJsonObject>> McpConnection::shakeHands(Cancel cancel)
{
    const QJsonObject offer{{"protocolVersion", handshakeVersions.first()},
                            {"capabilities", QJsonObject()},
                            {"clientInfo", clientInfo()}};
    const auto greeting = co_await request({"initialize", offer, m_spec.startupSeconds, cancel});
    if (!greeting && greeting.error().kind == Error::Kind::Usage) {
        m_transport->protocolVersion = statelessVersion;
        const auto discovered = co_await request({"server/discover", {}, m_spec.startupSeconds, cancel});
        co_return discovered ? discovered : greeting;
    }
    if (greeting) {
        const QString version = (*greeting)["protocolVersion"].toString();
        if (!handshakeVersions.contains(version))
            co_return fail(QString("It speaks version \"%1\" of the protocol, which Paddock does not.")
                               .arg(version.left(40)));
        m_transport->protocolVersion = version;
    }
    co_return greeting;
}

Task<> McpConnection::subscribeToChanges()
{
    const auto keepAlive = shared_from_this();
    const QJsonObject wanted{{"notifications", QJsonObject{{"toolsListChanged", true}}}};
    co_await request({"subscriptions/listen", wanted});
    m_isDeaf = true;
}

Task<Result<QList<QJsonObject>>> McpConnection::listTools(Cancel cancel)
{
    m_listIsCurrent = true;
    QList<QJsonObject> tools;
    QSet<QString> names;
    QSet<QString> cursors;
    QJsonObject params;
    while (m_hasTools) {
        const auto page = co_await request({"tools/list", params, m_spec.startupSeconds, cancel});
        if (!page) {
            m_listIsCurrent = false;
            co_return fail(page.error());
        }
        for (const QJsonValue tool : (*page)["tools"].toArray()) {
            if (const QString name = tool["name"].toString(); !name.isEmpty() && !names.contains(name)) {
                names.insert(name);
                tools.append(tool.toObject());
            }
        }
        const QJsonValue cursor = (*page)["nextCursor"];
        if (tools.size() > maxTools || cursors.size() >= maxPages)
            co_return fail(QString("It lists more than %1 tools or %2 pages.").arg(maxTools).arg(maxPages));
        if (!cursor.isString() || cursors.contains(cursor.toString()))
            break;
        cursors.insert(cursor.toString());
        params["cursor"] = cursor;
    }
    co_return tools;
}

Task<Result<QJsonObject>> McpConnection::request(Request request)
{
    if (request.cancel.stop_requested())
        co_return cancelled();
    if (m_loss)
        co_return fail(m_loss->message, Error::Kind::NotFound);
    const qint64 id = m_nextId++;
    QJsonObject meta;
    if (request.onProgress)
        meta["progressToken"] = id;
    if (isStateless()) {
        meta["io.modelcontextprotocol/protocolVersion"] = statelessVersion;
        meta["io.modelcontextprotocol/clientInfo"] = clientInfo();
        meta["io.modelcontextprotocol/clientCapabilities"] = QJsonObject();
        request.headers.append({"Mcp-Method", request.method.toUtf8()});
    }
    if (!meta.isEmpty())
        request.params["_meta"] = meta;

    const Deferred<Result<QJsonObject>> answer;
    m_pending.insert(id, {answer, request.onProgress});
    const auto giveUp = [&](const Error &error) {
        const bool closingTheStreamTells = isStateless() && m_spec.command.isEmpty();
        if (!answer.isResolved() && request.method != "initialize" && !closingTheStreamTells)
            notify({{"method", "notifications/cancelled"},
                    {"params", QJsonObject{{"requestId", id}, {"reason", error.message}}}});
        answer.resolve(fail(error));
    };
    QTimer deadline;
    deadline.setSingleShot(true);
    deadline.callOnTimeout([&] {
        giveUp({QString("It did not answer %1 within %2 s.").arg(request.method).arg(request.seconds)});
    });
    if (request.seconds > 0)
        deadline.start(qRound(request.seconds * 1000));
    const std::stop_callback onCancel(request.cancel, [&] { giveUp(cancelled().value()); });

    std::stop_source answered;
    transmit({{"jsonrpc", "2.0"}, {"id", id}, {"method", request.method}, {"params", request.params}},
             isStateless() ? request.headers : HttpHeaders(), answered.get_token());
    const Result<QJsonObject> result = co_await answer;
    m_pending.remove(id);
    answered.request_stop();
    co_return result;
}

Task<> McpConnection::transmit(const QJsonObject message, HttpHeaders headers, Cancel cancel)
{
    const auto keepAlive = shared_from_this();
    const auto answer = m_pending[message["id"].toInteger()].answer;
    const Result<> sent = co_await m_transport->send(message, headers, cancel);
    if (!sent) {
        answer.resolve(fail(sent.error()));
        // Many servers answer 400, not 404, to a session from before their restart.
        const bool hasSession = !m_transport->protocolVersion.isEmpty() && !isStateless();
        m_isStale |= sent.error().kind == Error::Kind::NotFound ||
                     (hasSession && sent.error().kind == Error::Kind::Usage);
    } else if (m_spec.command.isEmpty()) {
        answer.resolve(fail("It ended its response without an answer."));
    }
}

// For messages that get no answer. Nobody learns of a failure, so the wait for HTTP is short.
Task<> McpConnection::notify(QJsonObject message)
{
    const auto transport = m_transport;
    std::stop_source givenUp;
    const std::stop_callback onLoss(m_lost.get_token(), [&] { givenUp.request_stop(); });
    QTimer deadline;
    deadline.callOnTimeout([&] { givenUp.request_stop(); });
    deadline.start(std::chrono::seconds(5));
    message["jsonrpc"] = "2.0";
    co_await transport->send(message, {}, givenUp.get_token());
}

void McpConnection::receive(const QJsonObject &message)
{
    const QString method = message["method"].toString();
    const QJsonValue id = message["id"];
    const QJsonValue params = message["params"];
    if (method.isEmpty()) {
        const auto pending = m_pending.constFind(id.toInteger());
        if (pending == m_pending.cend())
            return;
        if (const QJsonValue error = message["error"]; error.isObject())
            pending->answer.resolve(fail(QString("It answered with error %1: %2")
                                             .arg(error["code"].toInteger())
                                             .arg(error["message"].toString().left(2000)),
                                         Error::Kind::Usage));
        else
            pending->answer.resolve(message["result"].toObject());
    } else if (!id.isUndefined() && method == "ping") {
        notify({{"id", id}, {"result", QJsonObject()}});
    } else if (!id.isUndefined()) {
        notify(
            {{"id", id}, {"error", QJsonObject{{"code", methodNotFound}, {"message", "Method not found"}}}});
    } else if (method == "notifications/tools/list_changed") {
        m_listIsCurrent = false;
    } else if (method == "notifications/progress") {
        if (const auto onProgress = m_pending.value(params["progressToken"].toInteger()).onProgress)
            onProgress(params["message"].toString(QString::number(params["progress"].toDouble())));
    }
}

void McpConnection::lose(const Error &error)
{
    if (m_loss)
        return;
    m_loss = error;
    m_lost.request_stop();
    for (const Pending &pending : std::as_const(m_pending))
        pending.answer.resolve(fail(error));
}

Task<> McpConnection::close()
{
    lose({"The connection was closed."});
    return m_transport->close();
}

} // namespace paddock
