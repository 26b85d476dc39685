#include "sandbox/network/Upstream.h"

#include <QHostAddress>
#include <QRegularExpression>

namespace paddock {

namespace {

QString inEitherCase(const QString &name)
{
    const QString lower = qEnvironmentVariable(qPrintable(name));
    return lower.isEmpty() ? qEnvironmentVariable(qPrintable(name.toUpper())) : lower;
}

bool isExempt(const QString &host)
{
    static const QRegularExpression separator(R"([,\s]+)");
    static const QRegularExpression decoration(R"(^\*?\.|\.$|[][])");
    for (QString entry : inEitherCase("no_proxy").toLower().split(separator, Qt::SkipEmptyParts)) {
        entry.remove(decoration);
        if (entry == "*" || host == entry || host.endsWith('.' + entry) ||
            (entry.contains('/') && QHostAddress(host).isInSubnet(QHostAddress::parseSubnet(entry))))
            return true;
    }
    return false;
}

} // namespace

QUrl upstreamProxyFor(const QUrl &url)
{
    for (const QString &scheme : QStringList{url.scheme(), "all", "http"}) {
        const QString proxy = inEitherCase(scheme + "_proxy");
        if (!proxy.isEmpty() && !isLoopback(url) && !isExempt(url.host()))
            return {proxy.contains("://") ? proxy : "http://" + proxy};
    }
    return {};
}

bool isLoopback(const QUrl &url)
{
    return url.host() == "localhost" || QHostAddress(url.host()).isLoopback();
}

} // namespace paddock
