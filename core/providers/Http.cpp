#include "core/providers/Http.h"

#include <QAbstractEventDispatcher>
#include <QNetworkAccessManager>
#include <QNetworkProxy>
#include <QNetworkReply>
#include <QTimer>

namespace paddock {

namespace {

constexpr int maxRedirects = 5;
// Qt queues a manager's requests to one host beyond this many, and a stream can stay open for hours.
constexpr qsizetype connectionsPerManager = 6;
// A reply whose reader has had enough gets this long to end, so that its connection can be used again.
constexpr std::chrono::seconds drainTime(1);

QNetworkAccessManager &managerFor(const QUrl &url)
{
    const bool direct = isLoopback(url);
    const QString name = direct ? "directHttp" : "proxiedHttp";
    QObject *const owner = QAbstractEventDispatcher::instance();
    for (auto *manager : owner->findChildren<QNetworkAccessManager *>(name, Qt::FindDirectChildrenOnly)) {
        if (manager->findChildren<QNetworkReply *>(Qt::FindDirectChildrenOnly).size() < connectionsPerManager)
            return *manager;
    }
    auto *manager = new QNetworkAccessManager(owner);
    manager->setObjectName(name);
    manager->setAutoDeleteReplies(true);
    if (direct)
        manager->setProxy(QNetworkProxy::NoProxy);
    return *manager;
}

QNetworkReply *startReply(const HttpRequest &request)
{
    QNetworkRequest outgoing(request.url);
    outgoing.setAttribute(QNetworkRequest::RedirectPolicyAttribute, QNetworkRequest::ManualRedirectPolicy);
    outgoing.setAttribute(QNetworkRequest::CookieLoadControlAttribute, QNetworkRequest::Manual);
    outgoing.setAttribute(QNetworkRequest::CookieSaveControlAttribute, QNetworkRequest::Manual);
    // Without TLS, HTTP/2 takes an Upgrade header, which makes some servers drop the body.
    outgoing.setAttribute(QNetworkRequest::Http2AllowedAttribute, request.url.scheme() == "https");
    outgoing.setRawHeader("User-Agent", "Paddock/" PADDOCK_VERSION);
    for (const auto &[name, value] : request.headers)
        outgoing.setRawHeader(name, value);

    QNetworkAccessManager &manager = managerFor(request.url);
    if (request.method == "GET")
        return manager.get(outgoing);
    return manager.sendCustomRequest(outgoing, request.method, request.body);
}

bool isRedirect(const HttpResponse &response)
{
    return response.status / 100 == 3 && !response.header("Location").isEmpty();
}

std::optional<Error> transportError(const QNetworkReply &reply, int status)
{
    const QString origin = originOf(reply.url());
    const auto error = reply.error();
    if (error == QNetworkReply::RemoteHostClosedError)
        return Error{QString("The connection to %1 was dropped.").arg(origin), Error::Kind::Busy};
    // Qt also reports a status of 400 or more as an error.
    if (error == QNetworkReply::NoError || status >= 400)
        return std::nullopt;
    const QString cause = reply.errorString();
    if (status != 0)
        return Error{QString("The connection to %1 broke: %2.").arg(origin, cause), Error::Kind::Busy};
    if (error == QNetworkReply::SslHandshakeFailedError)
        return Error{QString("No secure connection to %1 could be made: %2.").arg(origin, cause)};
    return Error{QString("Could not reach %1: %2.").arg(origin, cause), Error::Kind::NotFound};
}

// One request and its response, redirects aside.
class Transfer : public QObject {
public:
    explicit Transfer(const HttpRequest &request) : m_request(request), m_reply(startReply(request))
    {
        connect(m_reply, &QNetworkReply::readyRead, this, &Transfer::read);
        connect(m_reply, &QNetworkReply::finished, this, &Transfer::finish);
        m_stall.setSingleShot(true);
        m_stall.setInterval(request.stallTimeout);
        m_stall.callOnTimeout(this, [this] {
            abort({QString("%1 sent nothing for %2 s.")
                       .arg(originOf(m_request.url))
                       .arg(m_stall.interval() / 1000.0),
                   Error::Kind::Busy});
        });
        restartStallTimer();
    }

    void abort(const Error &error)
    {
        if (outcome.isResolved())
            return;
        outcome.resolve(fail(error));
        if (m_reply)
            m_reply->abort();
    }

    const Deferred<Result<HttpResponse>> outcome;

private:
    void restartStallTimer()
    {
        if (m_stall.interval() > 0)
            m_stall.start();
    }

    void read()
    {
        if (outcome.isResolved())
            return;
        restartStallTimer();
        if (m_response.status == 0) {
            m_response.status = m_reply->attribute(QNetworkRequest::HttpStatusCodeAttribute).toInt();
            m_response.headers = m_reply->rawHeaderPairs();
        }
        const QByteArray bytes = m_reply->readAll();
        m_received += bytes.size();
        if (m_request.maxBytes > 0 && m_received > m_request.maxBytes) {
            abort({QString("The response from %1 is larger than the limit of %2 bytes.")
                       .arg(originOf(m_request.url))
                       .arg(m_request.maxBytes)});
        } else if (!m_request.onData || isRedirect(m_response)) {
            m_response.body += bytes;
        } else if (!bytes.isEmpty() && !m_request.onData(m_response, bytes)) {
            outcome.resolve(m_response);
            QTimer::singleShot(drainTime, m_reply.get(), &QNetworkReply::abort);
        }
    }

    void finish()
    {
        read();
        if (const auto error = transportError(*m_reply, m_response.status))
            outcome.resolve(fail(*error));
        else
            outcome.resolve(m_response);
    }

    const HttpRequest &m_request;
    QPointer<QNetworkReply> m_reply;
    HttpResponse m_response;
    qint64 m_received = 0;
    QTimer m_stall;
};

Result<> checkRequest(const HttpRequest &request)
{
    const QUrl &url = request.url;
    if ((url.scheme() != "http" && url.scheme() != "https") || url.host().isEmpty()) {
        return fail(QString("\"%1\" is not a web address. It must start with http:// or https://.")
                        .arg(url.toDisplayString()));
    }
    for (const auto &[name, value] : request.headers) {
        if (value.contains('\n') || value.contains('\r'))
            return fail(QString("The value of the %1 header holds a line break. Remove it.").arg(name));
    }
    return success();
}

} // namespace

QByteArray HttpResponse::header(const QByteArray &name) const
{
    for (const auto &[key, value] : headers) {
        if (key.compare(name, Qt::CaseInsensitive) == 0)
            return value;
    }
    return {};
}

Task<Result<HttpResponse>> sendHttp(HttpRequest request, Cancel cancel)
{
    if (const auto valid = checkRequest(request); !valid)
        co_return fail(valid.error());
    for (int redirects = 0; redirects <= maxRedirects; ++redirects) {
        if (cancel.stop_requested())
            co_return cancelled();
        Transfer transfer(request);
        const std::stop_callback onCancel(cancel, [&transfer] { transfer.abort(cancelled().value()); });
        const Result<HttpResponse> response = co_await transfer.outcome;
        if (!response || !isRedirect(*response))
            co_return response;

        const QUrl target = request.url.resolved(QUrl::fromEncoded(response->header("Location")));
        const bool keepsMethod = response->status >= 307 || request.method == "GET";
        if (!keepsMethod || originOf(target) != originOf(request.url)) {
            co_return fail(QString("%1 redirects to %2, and Paddock does not send the request on. If you "
                                   "trust that address, configure it instead.")
                               .arg(originOf(request.url), target.toDisplayString(QUrl::RemoveQuery)));
        }
        request.url = target;
    }
    co_return fail(QString("%1 redirects in a loop. Check the address.").arg(originOf(request.url)));
}

QString originOf(const QUrl &url)
{
    QUrl origin;
    origin.setScheme(url.scheme());
    origin.setHost(url.host());
    origin.setPort(url.port(url.scheme() == "https" ? 443 : 80));
    return origin.toString();
}

bool isLoopback(const QUrl &url)
{
    return url.host() == "localhost" || QHostAddress(url.host()).isLoopback();
}

} // namespace paddock
