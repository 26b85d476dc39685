#include "core/net/Http.h"

#include "base/Log.h"
#include "core/net/HttpClient.h"

namespace paddock {

namespace {

constexpr int maxRedirects = 5;

Result<> checkRequest(const HttpRequest &request)
{
    const QUrl &url = request.url;
    if ((url.scheme() != "http" && url.scheme() != "https") || url.host().isEmpty()) {
        return fail(QString("\"%1\" is not a web address. It must start with http:// or https://.")
                        .arg(url.toDisplayString()));
    }
    for (const auto &[name, value] : request.headers) {
        if (const QByteArray line = name + value; line.contains('\n') || line.contains('\r'))
            return fail(QString("The %1 header holds a line break. Remove it.").arg(name));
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
        const Result<HttpResponse> response = co_await transfer(request, cancel);
        qCInfo(logNet).noquote() << request.method << originOf(request.url)
                                 << (response ? QString::number(response->status) : response.error().message);
        if (!response || !response->isRedirect() || !request.followsRedirects)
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

} // namespace paddock
