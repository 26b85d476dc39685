#include "core/providers/http/Connections.h"

#include "core/providers/Http.h"

#include <QAbstractEventDispatcher>
#include <QSslSocket>
#include <QTimer>

namespace paddock {

namespace {

// Below the 5 s after which common servers hang up.
constexpr std::chrono::seconds idleTime(4);

} // namespace

Connection::Connection(const QUrl &url, QNetworkProxy proxy)
    : QObject(QAbstractEventDispatcher::instance()), m_origin(originOf(url))
{
    auto *const secure = url.scheme() == "https" ? new QSslSocket(this) : nullptr;
    m_socket = secure ? secure : new QTcpSocket(this);
    if (proxy.type() == QNetworkProxy::HttpCachingProxy)
        proxy.setType(QNetworkProxy::HttpProxy);
    if (!secure && proxy.type() == QNetworkProxy::HttpProxy)
        m_relay = proxy;
    m_socket->setProxy(m_relay ? QNetworkProxy(QNetworkProxy::NoProxy) : proxy);
    connect(m_socket, &QTcpSocket::connected, this, [this] {
        m_isEstablished = true;
        m_socket->setSocketOption(QAbstractSocket::LowDelayOption, 1);
    });

    if (secure)
        secure->connectToHostEncrypted(url.host(), url.port(443));
    else if (m_relay)
        m_socket->connectToHost(proxy.hostName(), proxy.port());
    else
        m_socket->connectToHost(url.host(), url.port(80));
}

Connection *Connection::takeIdle(const QUrl &url)
{
    const QString origin = originOf(url);
    for (QObject *child : QAbstractEventDispatcher::instance()->children()) {
        auto *const one = dynamic_cast<Connection *>(child);
        if (one && one->m_idleWatch && one->m_origin == origin) {
            one->m_idleWatch.reset();
            return one;
        }
    }
    return nullptr;
}

Task<Connection *> Connection::open(QUrl url)
{
    QNetworkProxy proxy(QNetworkProxy::NoProxy);
    if (!isLoopback(url)) {
        // The look-up may fetch and run a proxy script.
        proxy = co_await onWorker([&] {
            return QNetworkProxyFactory::systemProxyForQuery(QNetworkProxyQuery(url)).value(0, proxy);
        });
    }
    co_return new Connection(url, proxy);
}

void Connection::release()
{
    if (m_socket->state() != QAbstractSocket::ConnectedState || m_socket->bytesToWrite() > 0) {
        close();
        return;
    }
    m_idleWatch = std::make_unique<QObject>();
    const auto hangUp = [this] { close(); };
    connect(m_socket, &QTcpSocket::disconnected, m_idleWatch.get(), hangUp);
    connect(m_socket, &QTcpSocket::readyRead, m_idleWatch.get(), hangUp);
    auto *const timer = new QTimer(m_idleWatch.get());
    timer->callOnTimeout(m_idleWatch.get(), hangUp);
    timer->start(idleTime);
}

void Connection::close()
{
    m_idleWatch.reset();
    m_socket->abort();
    deleteLater();
}

} // namespace paddock
