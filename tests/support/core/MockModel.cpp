#include "tests/support/core/MockModel.h"

#include "tests/support/core/MockProtocols.h"

#include <QPointer>
#include <QTcpServer>
#include <QTcpSocket>
#include <QTimer>

namespace paddock::test {

namespace {

QByteArray chunkOf(const QByteArray &bytes)
{
    return bytes.isEmpty() ? bytes : QByteArray::number(bytes.size(), 16) + "\r\n" + bytes + "\r\n";
}

constexpr auto lastChunk = "0\r\n\r\n";

// Removes one whole request from the front of the buffer.
std::optional<MockRequest> takeRequest(QByteArray &buffer)
{
    const qsizetype headEnd = buffer.indexOf("\r\n\r\n");
    if (headEnd < 0)
        return std::nullopt;
    QByteArrayList lines = buffer.first(headEnd).split('\n');
    const QByteArrayList words = lines.takeFirst().split(' ');
    MockRequest request{.method = words.value(0), .path = words.value(1).split('?').first()};
    for (const QByteArray &line : lines) {
        const qsizetype colon = line.indexOf(':');
        request.headers[line.left(colon).toLower()] = line.mid(colon + 1).trimmed();
    }
    const qsizetype length = request.headers.value("content-length").toLongLong();
    if (buffer.size() < headEnd + 4 + length)
        return std::nullopt;
    request.bytes = buffer.sliced(headEnd + 4, length);
    buffer.remove(0, headEnd + 4 + length);
    return request;
}

MockReply overflowReply(const QString &protocol, qint64 tokens, qint64 limit)
{
    if (protocol == "anthropic")
        return MockReply::error(400,
                                QString("prompt is too long: %1 tokens > %2 maximum").arg(tokens).arg(limit));
    return MockReply::error(400, QString("This model's maximum context length is %1 tokens.").arg(limit),
                            "context_length_exceeded");
}

} // namespace

MockCall::MockCall(QString name, QByteArray arguments, QString id)
    : name(std::move(name)), arguments(std::move(arguments)), id(std::move(id))
{
}

MockCall::MockCall(QString name, const char *arguments, QString id)
    : MockCall(std::move(name), QByteArray(arguments), std::move(id))
{
}

MockCall::MockCall(QString name, const QJsonObject &input, QString id)
    : MockCall(std::move(name), jsonText(input), std::move(id))
{
}

MockReply MockReply::error(int status, const QString &message, const QString &code)
{
    const QJsonObject error{{"message", message}, {"type", code}, {"code", code}};
    MockReply reply = raw(jsonText(QJsonObject{{"error", error}}), "application/json");
    reply.status = status;
    return reply;
}

MockReply MockReply::raw(const QByteArray &body, const QByteArray &contentType)
{
    return {.headers = {{"Content-Type", contentType}}, .body = body};
}

struct MockModel::Private {
    struct Held {
        QPointer<QTcpSocket> socket;
        MockStream stream;
    };

    void accept();
    MockReply answer(const MockRequest &request);
    MockReply modelList() const;
    void send(QTcpSocket &socket, const MockRequest &request, MockReply reply);
    QList<Held> &openStreams();

    QList<Responder> queue;
    Responder fallback;
    QHash<QString, Responder> pages;
    QList<MockRequest> requests;
    qsizetype requestCount = 0;
    QStringList rejections;
    QList<Held> held;
    MockMemory memory;
    QString key;
    qint64 contextLimit = 0;
    QStringList models{"mock"};
    bool lean = false;
    bool lenient = false;
    QTcpServer server;
};

void MockModel::Private::accept()
{
    while (QTcpSocket *socket = server.nextPendingConnection()) {
        socket->setSocketOption(QAbstractSocket::LowDelayOption, 1);
        QObject::connect(socket, &QTcpSocket::disconnected, socket, &QObject::deleteLater);
        QObject::connect(socket, &QTcpSocket::readyRead, socket,
                         [this, socket, buffer = QByteArray()]() mutable {
                             buffer += socket->readAll();
                             while (const auto request = takeRequest(buffer))
                                 send(*socket, *request, answer(*request));
                         });
    }
}

MockReply MockModel::Private::modelList() const
{
    QJsonArray list;
    for (const QString &name : models)
        list.append(QJsonObject{{"id", name}});
    return MockReply::raw(jsonText(QJsonObject{{"data", list}}), "application/json");
}

MockReply MockModel::Private::answer(const MockRequest &request)
{
    if (pages.contains(request.path))
        return pages[request.path](request);
    const bool listsModels = request.method == "GET" && request.path.endsWith("/v1/models");
    if (request.method == "POST") {
        if (lean)
            requests.clear();
        requests.append(request);
        ++requestCount;
    }
    const bool isAnthropic = request.headers.contains("anthropic-version");
    if (!key.isEmpty() && request.headers.value(isAnthropic ? "x-api-key" : "authorization") !=
                              (isAnthropic ? key : "Bearer " + key).toUtf8())
        return MockReply::error(401, "Incorrect API key provided.", "invalid_api_key");
    if (listsModels)
        return modelList();
    if (request.protocol().isEmpty() || !request.path.contains("/v1/"))
        return MockReply::error(404, "Not found: " + request.path);

    if (const QString fault = lean      ? QString()
                              : lenient ? unpairedCallIn(request)
                                        : faultOf(request, memory);
        !fault.isEmpty()) {
        rejections.append(fault);
        return MockReply::error(400, fault, "invalid_request_error");
    }
    if (const qint64 tokens = request.bytes.size() / 4; contextLimit > 0 && tokens > contextLimit)
        return overflowReply(request.protocol(), tokens, contextLimit);
    if (!queue.isEmpty())
        return queue.takeFirst()(request);
    return fallback ? fallback(request) : MockReply::error(400, "The mock has no reply queued.");
}

void MockModel::Private::send(QTcpSocket &socket, const MockRequest &request, MockReply reply)
{
    if (const int delay = std::exchange(reply.delayMs, 0); delay > 0)
        return QTimer::singleShot(delay, Qt::PreciseTimer, &socket,
                                  [this, &socket, request, reply] { send(socket, request, reply); });
    if (!reply.inputTokens)
        reply.inputTokens = request.bytes.size() / 4;
    const MockStream stream =
        reply.body ? MockStream{*reply.body} : mockStream(request, reply, memory, lean || lenient);
    if (!reply.headers.contains("Content-Type"))
        reply.headers["Content-Type"] = "text/event-stream";

    QByteArray bytes =
        "HTTP/1.1 " + QByteArray::number(reply.status) + " Mock\r\nTransfer-Encoding: chunked\r\n";
    for (const auto &[name, value] : reply.headers.asKeyValueRange())
        bytes += name + ": " + value + "\r\n";
    bytes += "\r\n" + chunkOf(stream.opening);
    if (!reply.held && !reply.dropped)
        bytes += chunkOf(stream.closing) + lastChunk;
    socket.write(bytes);
    socket.flush();
    if (reply.held)
        held.append({&socket, stream});
    else if (reply.dropped)
        socket.disconnectFromHost();
}

QList<MockModel::Private::Held> &MockModel::Private::openStreams()
{
    held.removeIf(
        [](const Held &one) { return !one.socket || one.socket->state() != QTcpSocket::ConnectedState; });
    return held;
}

MockModel::MockModel() : d(std::make_unique<Private>())
{
    if (!d->server.listen(QHostAddress::LocalHost))
        qFatal("The mock model cannot listen: %s", qPrintable(d->server.errorString()));
    QObject::connect(&d->server, &QTcpServer::newConnection, &d->server, [this] { d->accept(); });
}

MockModel::~MockModel() = default;

QString MockModel::baseUrl() const
{
    return QString("http://127.0.0.1:%1/v1").arg(d->server.serverPort());
}

QJsonObject MockModel::choice(const QString &provider) const
{
    return {{"name", "mock"}, {"provider", provider}, {"baseUrl", baseUrl()}};
}

void MockModel::say(const QString &text)
{
    reply({.text = text});
}

void MockModel::call(const QString &name, const QJsonObject &input)
{
    call(name, jsonText(input));
}

void MockModel::call(const QString &name, const char *arguments)
{
    call(name, QByteArray(arguments));
}

void MockModel::call(const QString &name, const QByteArray &arguments)
{
    reply({.calls = {MockCall(name, arguments)}});
}

void MockModel::reply(const MockReply &reply)
{
    replyWith([reply](const MockRequest &) { return reply; });
}

void MockModel::replyWith(const Responder &responder)
{
    d->queue.append(responder);
}

void MockModel::otherwise(const Responder &responder)
{
    d->fallback = responder;
}

qsizetype MockModel::queuedReplies() const
{
    return d->queue.size();
}

qsizetype MockModel::heldStreams() const
{
    return d->openStreams().size();
}

void MockModel::stream(const QString &text)
{
    for (const auto &[socket, stream] : d->openStreams())
        socket->write(chunkOf(stream.moreText ? stream.moreText(text) : text.toUtf8()));
}

void MockModel::release()
{
    for (const auto &[socket, stream] : std::exchange(d->openStreams(), {}))
        socket->write(chunkOf(stream.closing) + lastChunk);
}

void MockModel::requireKey(const QString &key)
{
    d->key = key;
}

void MockModel::setContextLimit(qint64 tokens)
{
    d->contextLimit = tokens;
}

void MockModel::setModels(const QStringList &names)
{
    d->models = names;
}

void MockModel::serve(const QString &path, const Responder &responder)
{
    d->pages[path] = responder;
}

void MockModel::setLenient()
{
    d->lenient = true;
}

void MockModel::setLean(bool lean)
{
    d->lean = lean;
}

const QList<MockRequest> &MockModel::requests() const
{
    return d->requests;
}

const MockRequest &MockModel::lastRequest() const
{
    static const MockRequest none;
    return d->requests.isEmpty() ? none : d->requests.constLast();
}

qsizetype MockModel::requestCount() const
{
    return d->requestCount;
}

const QStringList &MockModel::rejections() const
{
    return d->rejections;
}

} // namespace paddock::test
