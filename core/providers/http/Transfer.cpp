#include "core/providers/http/Transfer.h"

#include "core/providers/http/Connections.h"

#include <QPointer>
#include <QTimer>
#include <http_parser.h>

namespace paddock {

namespace {

using namespace std::chrono_literals;

// A response whose reader has had enough gets this long to end, so that its connection can be used again.
constexpr auto drainTime = 1s;
constexpr auto connectTime = 20s;

QByteArray basicCredentials(const QString &user, const QString &password)
{
    return "Basic " + (user + ':' + password).toUtf8().toBase64();
}

QByteArray requestHeadOf(const HttpRequest &request, const std::optional<QNetworkProxy> &relay)
{
    QUrl url = request.url.adjusted(QUrl::RemoveUserInfo | QUrl::RemoveFragment);
    if (url.path().isEmpty())
        url.setPath("/");
    HttpResponse fields{.headers = request.headers};
    const auto addDefault = [&](const char *name, const QByteArray &value) {
        if (fields.header(name).isEmpty())
            fields.headers.append({name, value});
    };
    addDefault("User-Agent", "Paddock/" PADDOCK_VERSION);
    addDefault("Accept-Encoding", "identity");
    if (!request.body.isEmpty() || request.method.startsWith('P'))
        addDefault("Content-Length", QByteArray::number(request.body.size()));
    if (!request.url.userInfo().isEmpty())
        addDefault("Authorization", basicCredentials(request.url.userName(), request.url.password()));
    if (relay && !relay->user().isEmpty())
        addDefault("Proxy-Authorization", basicCredentials(relay->user(), relay->password()));

    const QByteArray target =
        relay ? url.toEncoded() : url.toEncoded(QUrl::RemoveScheme | QUrl::RemoveAuthority);
    QByteArray head = request.method + ' ' + target + " HTTP/1.1\r\nHost: ";
    head += url.authority(QUrl::FullyEncoded).toLatin1() + "\r\n";
    for (const auto &[name, value] : std::as_const(fields.headers))
        head += name + ": " + value + "\r\n";
    return head + "\r\n";
}

struct Delivery {
    Result<HttpResponse> response;
    bool closedInSilence = false;
};

// It deletes itself once the response has ended, which can be after its delivery.
class Transfer : public QObject {
public:
    Transfer(const HttpRequest &request, Connection &connection)
        : QObject(&connection), m_request(request), m_connection(connection)
    {
        http_parser_init(&m_parser, HTTP_RESPONSE);
        m_parser.data = this;
        QTcpSocket &socket = connection.socket();
        connect(&socket, &QTcpSocket::readyRead, this, &Transfer::read);
        connect(&socket, &QTcpSocket::errorOccurred, this, &Transfer::socketFailed);
        connect(&socket, &QTcpSocket::bytesWritten, this, &Transfer::restartClock);
        m_clock.setSingleShot(true);
        m_clock.callOnTimeout(this, &Transfer::timedOut);
        restartClock();
        if (socket.state() == QAbstractSocket::UnconnectedState) {
            socketFailed();
            return;
        }
        socket.write(requestHeadOf(request, connection.relay()));
        socket.write(request.body);
        if (connection.isEstablished())
            socket.flush();
    }

    void abort(const Error &error)
    {
        delivery.resolve({fail(error)});
        end(false);
    }

    const Deferred<Delivery> delivery;

private:
    static Transfer &of(http_parser *parser) { return *static_cast<Transfer *>(parser->data); }

    static http_parser_settings parserSettings()
    {
        http_parser_settings settings{};
        settings.on_header_field = [](http_parser *parser, const char *bytes, size_t size) {
            HttpHeaders &headers = of(parser).m_response.headers;
            if (std::exchange(of(parser).m_hasValue, false) || headers.isEmpty())
                headers.emplace_back();
            headers.last().first.append(bytes, size);
            return 0;
        };
        settings.on_header_value = [](http_parser *parser, const char *bytes, size_t size) {
            of(parser).m_hasValue = true;
            of(parser).m_response.headers.last().second.append(bytes, size);
            return 0;
        };
        settings.on_headers_complete = [](http_parser *parser) {
            of(parser).m_response.status = parser->status_code;
            return of(parser).m_request.method == "HEAD" ? 1 : 0;
        };
        settings.on_body = [](http_parser *parser, const char *bytes, size_t size) {
            of(parser).m_unread.append(bytes, size);
            return 0;
        };
        settings.on_message_complete = [](http_parser *parser) {
            if (parser->status_code < 200)
                of(parser).m_response = {};
            else
                of(parser).m_isComplete = true;
            return of(parser).m_isComplete ? 1 : 0;
        };
        return settings;
    }

    QString origin() const { return originOf(m_request.url); }

    void restartClock()
    {
        if (delivery.isResolved())
            return;
        const std::chrono::milliseconds limit =
            m_connection.isEstablished() ? m_request.stallTimeout : connectTime;
        if (limit > 0ms)
            m_clock.start(limit);
        else
            m_clock.stop();
    }

    void timedOut()
    {
        if (m_connection.isEstablished())
            abort({QString("%1 sent nothing for %2 s.").arg(origin()).arg(m_clock.interval() / 1000.0),
                   Error::Kind::Busy});
        else
            abort({QString("Could not reach %1: no answer.").arg(origin()), Error::Kind::NotFound});
    }

    // No bytes mean the end of the connection.
    void parse(const QByteArray &bytes)
    {
        static const http_parser_settings settings = parserSettings();
        http_parser_execute(&m_parser, &settings, bytes.constData(), bytes.size());
        deliverBody(std::exchange(m_unread, {}));
        if (m_isComplete) {
            delivery.resolve({m_response});
            end(!bytes.isEmpty() && http_should_keep_alive(&m_parser));
        } else if (m_parser.http_errno != HPE_OK && !bytes.isEmpty()) {
            abort({QString("The answer from %1 is not valid HTTP (%2). Check the address and its scheme.")
                       .arg(origin(), http_errno_description(HTTP_PARSER_ERRNO(&m_parser)))});
        }
    }

    void read()
    {
        const QByteArray bytes = m_connection.socket().readAll();
        if (bytes.isEmpty())
            return;
        m_hasHeard = true;
        restartClock();
        parse(bytes);
    }

    void deliverBody(const QByteArray &bytes)
    {
        if (bytes.isEmpty() || delivery.isResolved())
            return;
        m_received += bytes.size();
        if (m_request.maxBytes > 0 && m_received > m_request.maxBytes) {
            abort({QString("The response from %1 is larger than the limit of %2 bytes.")
                       .arg(origin())
                       .arg(m_request.maxBytes)});
        } else if (!m_request.onData || m_response.isRedirect()) {
            m_response.body += bytes;
        } else if (!m_request.onData(m_response, bytes) && !delivery.isResolved()) {
            delivery.resolve({m_response});
            m_clock.start(drainTime);
        }
    }

    void socketFailed()
    {
        const QAbstractSocket::SocketError error = m_connection.socket().error();
        const QString cause = m_connection.socket().errorString();
        read();
        if (!m_hasEnded && error == QAbstractSocket::RemoteHostClosedError)
            parse({});
        if (error == QAbstractSocket::SslHandshakeFailedError || error == QAbstractSocket::SslInternalError) {
            abort({QString("No secure connection to %1 could be made: %2.").arg(origin(), cause)});
        } else if (!m_connection.isEstablished()) {
            const QString way =
                m_connection.relay() ? " through the proxy " + m_connection.relay()->hostName() : "";
            abort({QString("Could not reach %1%2: %3.").arg(origin(), way, cause), Error::Kind::NotFound});
        } else {
            delivery.resolve(
                {fail(QString("The connection to %1 was dropped.").arg(origin()), Error::Kind::Busy),
                 !m_hasHeard});
            end(false);
        }
    }

    void end(bool keepsConnection)
    {
        if (std::exchange(m_hasEnded, true))
            return;
        m_clock.stop();
        m_connection.socket().disconnect(this);
        if (keepsConnection)
            m_connection.release();
        else
            m_connection.close();
        deleteLater();
    }

    const HttpRequest m_request;
    Connection &m_connection;
    http_parser m_parser{};
    HttpResponse m_response;
    QByteArray m_unread;
    qint64 m_received = 0;
    bool m_hasValue = false; // the last header has one, so a name starts the next
    bool m_hasHeard = false;
    bool m_isComplete = false;
    bool m_hasEnded = false;
    QTimer m_clock;
};

Task<Delivery> deliver(HttpRequest request, Connection *connection, Cancel cancel)
{
    if (cancel.stop_requested()) {
        connection->close();
        co_return Delivery{cancelled()};
    }
    const QPointer running(new Transfer(request, *connection));
    const Deferred<Delivery> delivery = running->delivery;
    const std::stop_callback onCancel(cancel, [running] {
        if (running)
            running->abort(cancelled().value());
    });
    co_return co_await delivery;
}

} // namespace

Task<Result<HttpResponse>> transfer(HttpRequest request, Cancel cancel)
{
    if (Connection *idle = Connection::takeIdle(request.url)) {
        const Delivery delivery = co_await deliver(request, idle, cancel);
        if (!delivery.closedInSilence || !request.isRepeatable)
            co_return delivery.response;
    }
    Connection *const fresh = co_await Connection::open(request.url);
    co_return (co_await deliver(request, fresh, cancel)).response;
}

} // namespace paddock
