#include "ui/preview/PreviewTarget.h"

#include <QDir>
#include <QRegularExpression>

namespace paddock {
namespace {

constexpr QUrl::FormattingOptions pageOnly{QUrl::RemoveScheme | QUrl::RemoveAuthority};

Result<PreviewTarget> serverTarget(const QUrl &url, const QString &address)
{
    if (!url.isValid() || url.port() == 0)
        return fail(
            QObject::tr("“%1” is not a valid address. A port is a number from 1 to 65535.").arg(address));
    if (!isLoopbackName(url.host()))
        return fail(QObject::tr("The preview shows only files of the workspace and servers inside the "
                                "sandbox, such as localhost:3000."));
    if (url.scheme() != "http")
        return fail(QObject::tr("The preview speaks plain HTTP. Use an address that starts with http://."));
    return PreviewTarget{url.port(80), url.adjusted(pageOnly)};
}

} // namespace

bool isLoopbackName(const QString &host)
{
    return QStringList{"localhost", "127.0.0.1", "0.0.0.0", "::1", "::"}.contains(host);
}

Result<PreviewTarget> PreviewTarget::parse(const QString &address, const QString &workspace)
{
    static const QRegularExpression barePort(R"(^(?::(\d+(?:[/?#].*)?)|(\d+))$)");
    static const QRegularExpression hostAndPort(R"(^(localhost(/|$)|[^/]+:\d+([/?#]|$)))");
    const QString text = address.trimmed();
    if (const auto port = barePort.match(text); port.hasMatch())
        return serverTarget(QUrl("http://localhost:" + port.captured(1) + port.captured(2)), text);
    if (text.contains("://"))
        return serverTarget(QUrl(text), text);
    if (text.contains(hostAndPort))
        return serverTarget(QUrl("http://" + text), text);

    const QString path = QDir(workspace).relativeFilePath(QDir::cleanPath(QDir(workspace).filePath(text)));
    if (path == ".." || path.startsWith("../"))
        return fail(
            QObject::tr("%1 is outside the workspace. The preview shows only files inside it.").arg(text));
    PreviewTarget target;
    target.page.setPath(path == "." ? "/" : '/' + path);
    return target;
}

QString PreviewTarget::address() const
{
    return port > 0 ? QString("localhost:%1").arg(port) + page.toString() : page.path().mid(1);
}

} // namespace paddock
