#include "sandbox/network/Addresses.h"

#include <QRegularExpression>
#include <QUrl>
#include <QtEndian>

namespace paddock {

namespace {

bool liesIn(const QHostAddress &address, std::initializer_list<const char *> subnets)
{
    return std::ranges::any_of(
        subnets, [&](const char *subnet) { return address.isInSubnet(QHostAddress::parseSubnet(subnet)); });
}

QString canonicalHost(QString host)
{
    if (const QHostAddress address(host); !address.isNull())
        return address.scopeId().isEmpty() ? address.toString() : QString();
    const QString wildcard = host.startsWith("*.") ? "*." : "";
    host = QString::fromLatin1(QUrl::toAce(host.mid(wildcard.size()).toLower()));
    if (host.endsWith('.'))
        host.chop(1);
    static const QRegularExpression name(R"(\A[a-z0-9_-]{1,63}(\.[a-z0-9_-]{1,63})*\z)");
    constexpr qsizetype longestName = 253;
    return host.size() <= longestName && name.match(host).hasMatch() ? wildcard + host : QString();
}

} // namespace

QString Destination::text() const
{
    const QString name = host.contains(':') ? '[' + host + ']' : host;
    return port ? name + ':' + QString::number(port) : name;
}

Result<Destination> parseDestination(const QString &text)
{
    static const QRegularExpression form(R"(\A(?:\[([^\]]+)\]|([^:\[\]]+))(?::(\d{1,5}))?\z)");
    const QString trimmed = text.trimmed();
    const bool bareIpv6 = trimmed.count(':') > 1 && !trimmed.startsWith('[');
    const QRegularExpressionMatch match = form.match(bareIpv6 ? '[' + trimmed + ']' : trimmed);
    Destination destination{canonicalHost(match.captured(1) + match.captured(2)), match.captured(3).toInt()};
    const bool badPort = match.capturedLength(3) > 0 && (destination.port < 1 || destination.port > 65535);
    if (destination.host.isEmpty() || badPort)
        return fail(
            QString("\"%1\" is not a host. Write HOST or HOST:PORT, such as example.org, *.github.com or "
                    "127.0.0.1:5432.")
                .arg(text.left(300)),
            Error::Kind::Usage);
    return destination;
}

QString grantFor(const QStringList &grants, const Destination &destination)
{
    for (const QString &text : grants) {
        const auto grant = parseDestination(text);
        if (!grant || (grant->port && grant->port != destination.port))
            continue;
        const bool below = grant->host.startsWith("*.") && destination.host.endsWith(grant->host.mid(1));
        if (grant->host == destination.host || (below && !destination.isAddress()))
            return text;
    }
    return {};
}

bool isPublicAddress(const QHostAddress &address)
{
    if (address.protocol() == QAbstractSocket::IPv4Protocol)
        return !liesIn(address,
                       {"0.0.0.0/8", "10.0.0.0/8", "100.64.0.0/10", "127.0.0.0/8", "169.254.0.0/16",
                        "172.16.0.0/12", "192.0.0.0/24", "192.0.2.0/24", "192.88.99.0/24", "192.168.0.0/16",
                        "198.18.0.0/15", "198.51.100.0/24", "203.0.113.0/24", "224.0.0.0/3"});
    const Q_IPV6ADDR bytes = address.toIPv6Address();
    if (liesIn(address, {"::ffff:0:0/96", "64:ff9b::/96"})) // mapped, and NAT64
        return isPublicAddress(QHostAddress(qFromBigEndian<quint32>(bytes.c + 12)));
    if (liesIn(address, {"2002::/16"})) // 6to4
        return isPublicAddress(QHostAddress(qFromBigEndian<quint32>(bytes.c + 2)));
    return liesIn(address, {"2000::/3"}) && !liesIn(address, {"2001::/23", "2001:db8::/32", "3fff::/20"});
}

} // namespace paddock
