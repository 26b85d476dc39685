#include "core/tools/mcp/McpConnection.h"

#include <QSet>

namespace paddock {

namespace {

constexpr auto statelessVersion = "2026-07-28";
const QStringList handshakeVersions{"2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"};
constexpr int maxPages = 1000;
constexpr int maxTools = 1000;

Json clientInfo()
{
    return {{"name", "paddock"}, {"title", "Paddock"}, {"version", PADDOCK_VERSION}};
}

Task<Result<Json>> answerPing(QString method, Json)
{
    co_return method == "ping" ? Result<Json>(Json::object())
                               : fail("Method not found", Error::Kind::NotFound);
}

} // namespace

McpConnection::McpConnection(SandboxHost &host, McpSpec spec, Secrets &secrets)
    : m_spec(std::move(spec)),
      m_transport(m_spec.command.isEmpty() ? makeHttpTransport(m_spec, secrets)
                                           : makeStdioTransport(host, m_spec)),
      m_peer({std::bind_front(&McpConnection::send, this), answerPing,
              std::bind_front(&McpConnection::hear, this)})
{
    m_transport->onText = std::bind_front(&JsonRpcPeer::receive, &m_peer);
    m_transport->onLost = std::bind_front(&JsonRpcPeer::lose, &m_peer);
}

bool McpConnection::isStateless() const
{
    return m_transport->protocolVersion == statelessVersion;
}

Task<Result<>> McpConnection::open(Cancel cancel)
{
    if (const Result<> opened = co_await m_transport->open(cancel); !opened)
        co_return opened;
    const auto greeting = co_await shakeHands(cancel);
    if (!greeting)
        co_return fail(greeting.error());
    const Json tools = (*greeting)["capabilities"]["tools"];
    m_hasTools = tools.isObject();
    m_instructions = (*greeting)["instructions"].toString();
    if (!isStateless()) {
        co_await m_peer.notify("notifications/initialized");
        m_transport->listen();
    } else if (tools["listChanged"].toBool()) {
        m_tasks.spawn(subscribeToChanges());
    }
    co_return success();
}

// Nearly every server takes `initialize`, and some old ones end on anything else, so it is tried first.
Task<Result<Json>> McpConnection::shakeHands(Cancel cancel)
{
    const Json offer{{"protocolVersion", handshakeVersions.first()},
                     {"capabilities", Json::object()},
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
    const Json wanted{{"notifications", Json{{"toolsListChanged", true}}}};
    std::ignore = co_await request({"subscriptions/listen", wanted}); // however it ends
    m_isDeaf = true;
}

Task<Result<QList<Json>>> McpConnection::listTools(Cancel cancel)
{
    m_listIsCurrent = true;
    QList<Json> tools;
    QSet<QString> names;
    QSet<QString> cursors;
    Json params;
    while (m_hasTools) {
        const auto page = co_await request({"tools/list", params, m_spec.startupSeconds, cancel});
        if (!page) {
            m_listIsCurrent = false;
            co_return fail(page.error());
        }
        for (const Json &tool : (*page)["tools"].items()) {
            if (const QString name = tool["name"].toString(); !name.isEmpty() && !names.contains(name)) {
                names.insert(name);
                tools.append(tool);
            }
        }
        const Json cursor = (*page)["nextCursor"];
        if (tools.size() > maxTools || cursors.size() >= maxPages)
            co_return fail(QString("It lists more than %1 tools or %2 pages.").arg(maxTools).arg(maxPages));
        if (!cursor.isString() || cursors.contains(cursor.toString()))
            break;
        cursors.insert(cursor.toString());
        params.set("cursor", cursor);
    }
    co_return tools;
}

Task<Result<Json>> McpConnection::request(Request request)
{
    const qint64 id = m_peer.nextId();
    Json meta;
    if (request.onProgress)
        meta.set("progressToken", id);
    if (isStateless()) {
        meta.set("io.modelcontextprotocol/protocolVersion", statelessVersion);
        meta.set("io.modelcontextprotocol/clientInfo", clientInfo());
        meta.set("io.modelcontextprotocol/clientCapabilities", Json::object());
        request.headers.append({"Mcp-Method", request.method.toUtf8()});
    }
    const auto tell = [&](const Error &error) {
        const bool closingTheStreamTells = isStateless() && m_spec.command.isEmpty();
        if (request.method != "initialize" && !closingTheStreamTells)
            m_peer.notify("notifications/cancelled", {{"requestId", id}, {"reason", error.message}});
    };
    m_pending.insert(id, request);
    const Result<Json> result = co_await m_peer.request(
        {request.method, request.params.set("_meta", meta), request.seconds, request.cancel, tell});
    m_pending.remove(id);
    co_return result;
}

Task<Result<>> McpConnection::send(Json message, Cancel cancel)
{
    const bool isRequest = message.contains("method") && message.contains("id");
    const HttpHeaders headers =
        isRequest && isStateless() ? m_pending.value(message["id"].toInteger()).headers : HttpHeaders();
    const Result<> sent = co_await m_transport->send(message, headers, cancel);
    if (!isRequest)
        co_return sent;
    if (sent)
        co_return m_spec.command.isEmpty() ? fail("It ended its response without an answer.") : sent;
    // Many servers answer 400, not 404, to a session from before their restart.
    const bool hasSession = !m_transport->protocolVersion.isEmpty() && !isStateless();
    m_isStale |=
        sent.error().kind == Error::Kind::NotFound || (hasSession && sent.error().kind == Error::Kind::Usage);
    co_return sent;
}

void McpConnection::hear(const QString &method, const Json &params)
{
    const auto onProgress = m_pending.value(params["progressToken"].toInteger()).onProgress;
    if (method == "notifications/tools/list_changed")
        m_listIsCurrent = false;
    else if (method == "notifications/progress" && onProgress)
        onProgress(params["message"].toString(QString::number(params["progress"].toDouble())));
}

Task<> McpConnection::close()
{
    co_await m_peer.close();
    co_await m_transport->close();
    co_await m_tasks.join();
}

} // namespace paddock
