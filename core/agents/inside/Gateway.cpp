#include "core/agents/inside/Gateway.h"

#include "base/System.h"
#include "core/agents/inside/RequestCheck.h"
#include "core/providers/Keys.h"
#include "core/providers/Wire.h"
#include "core/tools/builtin/StreamScrubber.h"

#include <QRegularExpression>

namespace paddock {

namespace {

constexpr qsizetype maxConnections = 32;
constexpr qint64 bytesPerToken = 4;

HttpHeaders typeOf(const QByteArray &body)
{
    return {{"Content-Type", body.trimmed().startsWith('{') ? "application/json" : "text/event-stream"}};
}

void sendJson(HttpConnection &connection, int status, const Json &body)
{
    connection.send(status, typeOf("{}"), body.text(), true);
}

} // namespace

Gateway::Gateway(ThreadState &thread, Upstream upstream, Owner owner)
    : m_thread(thread),
      m_upstream(std::move(upstream)),
      m_owner(std::move(owner)),
      m_placeholder(("paddock-" + randomId() + randomId()).toUtf8())
{
}

QMap<QString, QString> Gateway::variables(int port) const
{
    return {{"PADDOCK_MODEL_URL", QString("http://127.0.0.1:%1/v1").arg(port)},
            {"PADDOCK_MODEL_KEY", m_placeholder},
            {"PADDOCK_MODEL_PROTOCOL", nameOf(m_upstream.endpoint.provider.protocol)},
            {"PADDOCK_MODEL", m_upstream.endpoint.model.name}};
}

void Gateway::serve(std::shared_ptr<Channel> channel)
{
    if (m_channels.size() < maxConnections)
        m_tasks.spawn(serveAll(std::move(channel)));
}

Task<> Gateway::close()
{
    for (Channel *channel : QList(m_channels))
        channel->close();
    return m_tasks.join();
}

Task<> Gateway::serveAll(std::shared_ptr<Channel> channel)
{
    m_channels.append(channel.get());
    HttpConnection connection(channel);
    std::optional<Refusal> refusal;
    while (!refusal) {
        const auto head = co_await connection.readHead();
        refusal =
            head ? co_await answer(connection, *head) : std::optional(Refusal{400, head.error().message});
    }
    if (refusal->status != 0 && !connection.gone().stop_requested()) {
        m_complaint = refusal->why;
        const Json error{{"type", "invalid_request_error"}, {"message", "Paddock: " + refusal->why}};
        connection.send(refusal->status, typeOf("{}") << std::pair{"Connection", "close"},
                        Json{{"type", "error"}, {"error", error}}.text(), true);
    }
    co_await connection.close();
    m_channels.removeOne(channel.get());
}

std::optional<Protocol> Gateway::protocolAt(const QString &path) const
{
    const bool isAnthropic = m_upstream.endpoint.provider.protocol == Protocol::AnthropicMessages;
    for (const Protocol protocol :
         {Protocol::ChatCompletions, Protocol::OpenAiResponses, Protocol::AnthropicMessages}) {
        if (path == wireOf(protocol).path && isAnthropic == (protocol == Protocol::AnthropicMessages))
            return protocol;
    }
    return std::nullopt;
}

// The connection ends after a refusal, whose request may not have been read.
Task<std::optional<Gateway::Refusal>> Gateway::answer(HttpConnection &connection, HttpConnection::Head head)
{
    // Some clients add the version to a base URL that has it already.
    static const QRegularExpression version("^(/v1)+(?=/)");
    Request request{head, QString::fromUtf8(head.path).remove(version)};
    const Endpoint &endpoint = m_upstream.endpoint;
    if (head.headers.value("x-api-key") != m_placeholder &&
        head.headers.value("authorization") != "Bearer " + m_placeholder)
        co_return Refusal{401, "The request lacks the key. Give the agent ${PADDOCK_MODEL_KEY}."};
    if (head.headers.contains("upgrade"))
        co_return Refusal{426, "The gateway speaks plain HTTP/1.1."};
    if (head.method == "GET" && request.path == "/models") {
        const Json model{{"id", endpoint.model.name}, {"object", "model"}};
        sendJson(connection, 200, {{"object", "list"}, {"data", QList{model}}});
        co_return std::nullopt;
    }
    const bool counts = request.path == "/messages/count_tokens" && protocolAt("/messages");
    if (head.method != "POST" || (!counts && !protocolAt(request.path)))
        co_return Refusal{
            403,
            QString("The gateway refuses %1 %2. It passes on only model requests, such as POST /v1%3.")
                .arg(head.method.left(20), head.path.left(100), wireOf(endpoint.provider.protocol).path)};

    const Result<QByteArray> body = co_await connection.readBody(head);
    const Result<Json> values = body.and_then(Json::parse);
    if (!values || !values->isObject())
        co_return Refusal{body ? 400 : 413,
                          body ? "The request is not a JSON object." : body.error().message};
    if (counts) {
        sendJson(connection, 200, {{"input_tokens", qint64(body->size()) / bytesPerToken}});
        co_return std::nullopt;
    }
    request.model = (*values)["model"].toString().left(200);
    request.offersTools = !(*values)["tools"].items().isEmpty();
    if (m_thread.settings().network != Network::On) {
        // Such a model searches by itself.
        static const QRegularExpression searching(":online|search|sonar|compound");
        const bool choseSearch = request.model != endpoint.model.name && request.model.contains(searching);
        if (const QString use = choseSearch ? "the model " + request.model : webUseOf(*values);
            !use.isEmpty())
            co_return Refusal{
                403, QString("The network is not on, and the provider would reach the web for %1. Turn "
                             "that off in the agent.")
                         .arg(use)};
    }
    const Result<QByteArray> given = co_await m_owner.admit(request.offersTools, connection.gone());
    if (!given)
        co_return Refusal{403, given.error().message};
    if (!given->isEmpty()) {
        connection.send(200, typeOf(*given), *given, true);
        co_return std::nullopt;
    }
    const std::optional<Json> clean = withoutSecrets(*values, m_thread.screen().secrets());
    request.body = clean ? clean->text() : *body;
    co_return co_await forward(connection, request);
}

Task<std::optional<Gateway::Refusal>> Gateway::forward(HttpConnection &connection, Request request)
{
    const Endpoint &endpoint = m_upstream.endpoint;
    const Protocol protocol = *protocolAt(request.path);
    const Wire wire = wireOf(protocol);
    const std::unique_ptr<ReplyReader> reader = wire.reader();
    const qint64 startedAt = now();
    const Result<QUrl> url = co_await withPassword(endpoint.url(wire.path), connection.gone());
    HttpRequest outgoing{
        .url = url.value_or(QUrl()), .headers = wire.headers(m_upstream.key.toUtf8()), .body = request.body};
    outgoing.headers += typeOf("{}");
    for (const char *name : {"accept", "anthropic-beta", "openai-beta", "x-affinity"}) {
        if (request.head.headers.contains(name))
            outgoing.headers.append({name, request.head.headers[name]});
    }
    outgoing.stallTimeout = std::chrono::milliseconds(qint64(endpoint.provider.stallSeconds * 1000));
    outgoing.isRepeatable = true;
    StreamScrubber scrubber(m_thread.secrets()); // a server may quote the key
    QByteArray received;
    qsizetype sent = 0;
    outgoing.onData = [&](const HttpResponse &head, const QByteArray &bytes) {
        received += scrubber.add(bytes);
        const bool goesOn = !head.isSuccess() || reader->feed(bytes);
        if (goesOn && head.isSuccess() && head.header("Content-Type").contains("event-stream"))
            connection.send(200, typeOf({}), received.sliced(std::exchange(sent, received.size())), false);
        return goesOn;
    };
    Result<HttpResponse> response =
        url ? co_await sendHttp(std::move(outgoing), connection.gone()) : fail(url.error());

    const bool isRefused = response && !response->isSuccess();
    received += scrubber.finish();
    if (isRefused)
        response->body = received;
    Reply reply = reader->finish(isRefused  ? Failure::fromResponse(*response)
                                 : response ? std::optional<Failure>()
                                            : Failure::fromTransport(response.error()));
    if (url && !isRefused && (response || response.error().kind != Error::Kind::NotFound))
        account(request, reply.response, reply.uncountedOutputTokens, received.size());
    reply.response.provider = nameOf(protocol);
    reply.response.baseUrl = endpoint.address();
    reply.response.model = request.model;
    reply.response.startedAt = startedAt;
    m_complaint =
        reply.failure
            ? m_thread.secrets().scrub(reply.failure->explain(endpoint, !m_upstream.key.isEmpty()).message)
            : QString();
    m_owner.passed({reply.response, {request.body, received}, request.offersTools});

    if (!response)
        co_return Refusal{sent > 0 ? 0 : 502, m_complaint};
    connection.send(response->status,
                    typeOf(received) << std::pair{"Retry-After", response->header("Retry-After")},
                    received.sliced(sent), true);
    co_return std::nullopt;
}

// A limit must bind also where the agent asks for no usage, or hangs up before it comes.
void Gateway::account(const Request &request, event::Assistant &response, qint64 uncountedTokens,
                      qsizetype receivedBytes) const
{
    qsizetype written = response.text.size() + response.reasoning.size();
    for (const ToolCall &call : std::as_const(response.toolCalls))
        written += jsonText(call.input).size();
    if (!response.usage)
        response.usage = Usage{request.body.size() / bytesPerToken,
                               (written > 0 ? written : receivedBytes) / bytesPerToken + 1};
    const Endpoint &endpoint = m_upstream.endpoint;
    const ModelFacts facts =
        request.model == endpoint.model.name ? endpoint.facts : modelFacts(m_thread.config(), request.model);
    if (!response.cost)
        response.cost = facts.costOf(response.usage->input, response.usage->output + uncountedTokens,
                                     response.cacheReadTokens, response.cacheWriteTokens);
}

} // namespace paddock
