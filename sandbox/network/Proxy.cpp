#include "sandbox/network/Proxy.h"

#include "sandbox/network/ProxyRequest.h"
#include "sandbox/network/Upstream.h"

#include <QHostInfo>
#include <QNetworkInterface>
#include <QNetworkProxy>
#include <QTcpSocket>
#include <QTimer>

namespace paddock {

namespace {

using namespace std::chrono_literals;

constexpr auto connectTimeout = 10s;
constexpr qsizetype maxAddressesTried = 4;
constexpr QByteArrayView endOfHead = "\r\n\r\n";

Task<> refuse(std::shared_ptr<Channel> client, QByteArray status, QString reason)
{
    const QByteArray body = "Paddock: " + reason.toUtf8() + '\n';
    co_await client->write("HTTP/1.1 " + status +
                           "\r\nContent-Type: text/plain; charset=utf-8\r\nContent-Length: " +
                           QByteArray::number(body.size()) + "\r\nConnection: close\r\n\r\n" + body);
}

Task<Result<std::unique_ptr<QTcpSocket>>> connectToFirst(QStringList hosts, int port, QNetworkProxy through,
                                                         Cancel cancel)
{
    QString problem;
    for (const QString &host : hosts.mid(0, maxAddressesTried)) {
        auto socket = std::make_unique<QTcpSocket>();
        const Deferred<bool> connected;
        QTimer deadline;
        deadline.callOnTimeout([connected] { connected.resolve(false); });
        QObject::connect(socket.get(), &QTcpSocket::connected, &deadline,
                         [connected] { connected.resolve(true); });
        QObject::connect(socket.get(), &QTcpSocket::errorOccurred, &deadline,
                         [connected] { connected.resolve(false); });
        deadline.start(connectTimeout);
        socket->setProxy(through);
        socket->connectToHost(host, port);
        const std::stop_callback onCancel(cancel, [connected] { connected.resolve(false); });
        if (co_await connected)
            co_return socket;
        problem = socket->state() == QTcpSocket::ConnectingState ? "no answer" : socket->errorString();
    }
    co_return fail(problem);
}

// A plain request goes to an HTTP proxy as it came, since few allow a tunnel to port 80.
Task<Result<std::unique_ptr<QTcpSocket>>> connectThrough(QUrl upstream, ProxyRequest *request, Cancel cancel)
{
    constexpr int usualPort = 1080;
    const bool isSocks = upstream.scheme().startsWith("socks5");
    if (!isSocks && upstream.scheme() != "http")
        co_return fail("the proxy of Paddock's environment must be an http:// or socks5:// one");
    const Destination destination = request->destination;
    if (isSocks || request->isTunnel) {
        const QNetworkProxy through(isSocks ? QNetworkProxy::Socks5Proxy : QNetworkProxy::HttpProxy,
                                    upstream.host(), upstream.port(usualPort), upstream.userName(),
                                    upstream.password());
        co_return co_await connectToFirst({destination.host}, destination.port, through, cancel);
    }
    QByteArray &head = request->head;
    head.insert(head.indexOf(' ') + 1, "http://" + destination.text().toLatin1());
    if (const QString login = upstream.userName() + ':' + upstream.password(); login != ":")
        head.insert(head.indexOf('\n') + 1,
                    "Proxy-Authorization: Basic " + login.toUtf8().toBase64() + "\r\n");
    co_return co_await connectToFirst({upstream.host()}, upstream.port(usualPort), QNetworkProxy::NoProxy,
                                      cancel);
}

} // namespace

Task<QList<QHostAddress>> resolveHost(QString host, Cancel cancel)
{
    const Deferred<QList<QHostAddress>> addresses;
    QHostInfo::lookupHost(host,
                          [addresses](const QHostInfo &found) { addresses.resolve(found.addresses()); });
    const std::stop_callback onCancel(cancel, [addresses] { addresses.resolve({}); });
    co_return co_await addresses;
}

Task<> Proxy::serve(std::shared_ptr<Proxy> proxy, std::shared_ptr<Channel> client)
{
    if (++proxy->m_connections > maxConnections)
        co_await refuse(
            client, "503 Too Many Connections",
            QString("A sandbox may have %1 connections open. Try again later.").arg(maxConnections));
    else
        co_await proxy->forward(client);
    --proxy->m_connections;
}

Task<> Proxy::forward(std::shared_ptr<Channel> client)
{
    QByteArray received;
    while (!received.contains(endOfHead) && received.size() <= maxHeadBytes) {
        const QByteArray bytes = co_await client->read();
        if (bytes.isEmpty())
            co_return;
        received += bytes;
    }
    const qsizetype headSize = received.indexOf(endOfHead);
    if (headSize < 0 || headSize > maxHeadBytes)
        co_return co_await refuse(client, "431 Request Header Fields Too Large",
                                  "The headers are over 64 KiB.");
    auto request = parseProxyRequest(received.left(headSize));
    if (!request)
        co_return co_await refuse(client, "400 Bad Request", request.error().message);

    const QUrl upstream =
        upstreamProxyFor((request->isTunnel ? "https://" : "http://") + request->destination.text());
    const auto addresses = co_await admittedAddresses(request->destination, !upstream.isEmpty());
    if (!addresses) {
        const bool unknown = addresses.error().kind == Error::Kind::NotFound;
        co_return co_await refuse(client, unknown ? "502 Unknown Host" : "403 Not Allowed By Paddock",
                                  addresses.error().message);
    }
    QStringList hosts;
    for (const QHostAddress &address : *addresses)
        hosts.append(address.toString());
    auto server = co_await (upstream.isEmpty() ? connectToFirst(hosts, request->destination.port,
                                                                QNetworkProxy::NoProxy, m_rules.closing)
                                               : connectThrough(upstream, &*request, m_rules.closing));
    if (!server)
        co_return co_await refuse(
            client, "502 Bad Gateway",
            QString("Cannot connect to %1: %2.").arg(request->destination.text(), server.error().message));
    if (request->isTunnel)
        co_await client->write("HTTP/1.1 200 Connection established\r\n\r\n");
    (*server)->write(request->head + received.mid(headSize + endOfHead.size()));
    const std::stop_callback onCancel(m_rules.closing, [socket = server->get()] { socket->abort(); });
    co_await relay(client, server->release());
}

Task<Result<QList<QHostAddress>>> Proxy::admittedAddresses(Destination destination, bool hasUpstream)
{
    using Addresses = QList<QHostAddress>;
    if (const Result<> admitted = co_await m_rules.admit(destination, {}); !admitted)
        co_return fail(admitted.error().message);
    // Whoever admits one of these sees plainly where it leads.
    if (destination.isAddress())
        co_return Addresses{QHostAddress(destination.host)};
    if (destination.host == "localhost")
        co_return Addresses{QHostAddress::LocalHost, QHostAddress::LocalHostIPv6};

    const Addresses found = co_await m_rules.resolve(destination.host, m_rules.closing);
    if (found.isEmpty() && hasUpstream)
        co_return Addresses();
    if (found.isEmpty())
        co_return fail(QString("%1 does not resolve.").arg(destination.host), Error::Kind::NotFound);
    const Addresses own = QNetworkInterface::allAddresses();
    Addresses usable;
    for (const QHostAddress &address : found) {
        if (isPublicAddress(address) && !own.contains(address))
            usable.append(address);
    }
    if (!usable.isEmpty())
        co_return usable;

    const auto at = [&](const QHostAddress &address) {
        return Destination{address.toString(), destination.port};
    };
    const auto granted =
        std::ranges::find_if(found, [&](const auto &address) { return m_rules.isGranted(at(address)); });
    const QHostAddress chosen = granted == found.end() ? found.first() : *granted;
    if (const Result<> admitted = co_await m_rules.admit(at(chosen), destination.host); !admitted)
        co_return fail(admitted.error().message);
    co_return Addresses{chosen};
}

} // namespace paddock
