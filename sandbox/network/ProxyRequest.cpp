#include "sandbox/network/ProxyRequest.h"

#include <QRegularExpression>

namespace paddock {

namespace {

constexpr int httpPort = 80;

// The Host header is the checked one, and the connection ends with the response: a client would otherwise
// send its next request, for any host, down the same connection.
QByteArray forwardedHeaders(const QByteArrayList &headers, const QByteArray &authority)
{
    QByteArray forwarded = "Host: " + authority + "\r\n";
    bool upgrades = false;
    for (const QByteArray &header : headers) {
        const QByteArray name = header.left(header.indexOf(':')).trimmed().toLower();
        upgrades |= name == "upgrade";
        if (name != "host" && name != "connection" && name != "keep-alive" && !name.startsWith("proxy-"))
            forwarded += header.trimmed() + "\r\n";
    }
    return forwarded + (upgrades ? "Connection: Upgrade\r\n\r\n" : "Connection: close\r\n\r\n");
}

} // namespace

Result<ProxyRequest> parseProxyRequest(const QByteArray &head)
{
    static const QRegularExpression tunnelLine(R"(\ACONNECT (\S+:\d+) HTTP/1\.[01]\z)");
    static const QRegularExpression plainLine(
        R"(\A([A-Z-]+) (?i:http)://(?:[^/?#\s]*@)?([^/?#\s]+)/?(\S*) (HTTP/1\.[01])\z)");
    QByteArrayList lines = head.split('\n');
    const QString first = QString::fromLatin1(lines.takeFirst().trimmed());
    const QRegularExpressionMatch tunnel = tunnelLine.match(first);
    const QRegularExpressionMatch plain = plainLine.match(first);
    if (!tunnel.hasMatch() && !plain.hasMatch())
        return fail("This is a proxy. Send CONNECT HOST:PORT, or a request for a whole http:// URL.");

    const QString authority = tunnel.hasMatch() ? tunnel.captured(1) : plain.captured(2);
    auto destination = parseDestination(authority);
    if (!destination)
        return fail(destination.error());
    if (destination->host.startsWith('*'))
        return fail("A request cannot name a wildcard.");
    if (tunnel.hasMatch())
        return ProxyRequest{*destination, true};
    destination->port = destination->port ? destination->port : httpPort;
    const QString line = plain.captured(1) + " /" + plain.captured(3) + ' ' + plain.captured(4) + "\r\n";
    return ProxyRequest{*destination, false, line.toLatin1() + forwardedHeaders(lines, authority.toLatin1())};
}

} // namespace paddock
