#include "core/net/Http.h"
#include "core/text/Html.h"
#include "core/text/Text.h"
#include "core/text/TextFile.h"
#include "core/thread/ThreadState.h"
#include "core/tools/builtin/CommandLog.h"
#include "core/tools/builtin/Executors.h"
#include "core/workspace/NetworkGate.h"
#include "sandbox/network/Proxy.h"

#include <QStringDecoder>

namespace paddock::builtin {

using namespace std::chrono_literals;

namespace {

constexpr int maxRedirects = 5;
constexpr qint64 maxPageBytes = 10 << 20;
constexpr auto patience = 60s;

Task<Result<HttpResponse>> get(std::shared_ptr<Proxy> proxy, QUrl url, Cancel cancel)
{
    const QString host = url.host(QUrl::FullyEncoded);
    const auto destination = parseDestination((host.contains(':') ? '[' + host + ']' : host) + ':' +
                                              QString::number(url.port(url.scheme() == "https" ? 443 : 80)));
    if ((url.scheme() != "http" && url.scheme() != "https") || !destination || host.startsWith('*'))
        co_return fail(QString("\"%1\" is not a web address. It must start with http:// or https://.")
                           .arg(url.toDisplayString().left(200)));
    const auto addresses = co_await proxy->admittedAddresses(*destination, !upstreamProxyFor(url).isEmpty());
    if (!addresses)
        co_return fail(addresses.error());
    HttpRequest request{.method = "GET",
                        .url = url,
                        .headers = {{"Accept", "text/markdown, text/html;q=0.9, */*;q=0.8"}},
                        .stallTimeout = patience,
                        .maxBytes = maxPageBytes,
                        .followsRedirects = false,
                        .progress = [] { return qint64(0); }};
    Result<HttpResponse> response = addresses->isEmpty() ? co_await sendHttp(request, cancel) : cancelled();
    for (const QHostAddress &address : *addresses) {
        request.address = address.toString();
        response = co_await sendHttp(request, cancel);
        if (response || response.error().kind != Error::Kind::NotFound)
            break;
    }
    co_return response;
}

Result<QString> textOf(const HttpResponse &response)
{
    static const QRegularExpression charset(R"(charset=["']?([\w-]+))",
                                            QRegularExpression::CaseInsensitiveOption);
    const QString type = response.header("Content-Type").toLower();
    if (isBinary(response.body) || type.startsWith("application/pdf"))
        return fail(QString("It is not text, but %1 of %2. Download it with a command.")
                        .arg(counted(response.body.size(), "byte"), type.section(';', 0, 0).left(100)));
    const bool isHtml = type.contains("html");
    QStringDecoder named(
        qPrintable(charset.match(type + ' ' + (isHtml ? response.body.left(1024) : "")).captured(1)));
    const QString text = named.isValid() ? QString(named(response.body)) : decodeText(response.body).text;
    return isHtml ? htmlAsText(text) : text;
}

} // namespace

Task<ToolOutput> fetch(ThreadState *thread, Network network, Invocation call)
{
    if (network == Network::Off)
        co_return ToolOutput::failure(
            {"The network is off in this thread. The user can set it to \"ask\" with "
             "--network, or in the Sandbox tab."});
    const auto gate =
        std::make_shared<NetworkGate>(*thread, NetworkGate::Fetch{call.key, network == Network::On});
    const std::stop_callback onCancel(call.cancel, [&gate] { gate->close(); });
    const auto proxy = NetworkGate::proxyOf(gate);
    const QString given = call.input.value("url").toString().trimmed();
    QUrl url(given.contains("://") ? given : "https://" + given);
    Result<HttpResponse> response = co_await get(proxy, url, call.cancel);
    for (int redirects = 0; response && response->isRedirect() && redirects < maxRedirects; ++redirects) {
        url = url.resolved(QUrl::fromEncoded(response->header("Location")));
        response = co_await get(proxy, url, call.cancel);
    }
    if (!response)
        co_return ToolOutput::failure(call.cancel.stop_requested() ? cancelled().value() : response.error());
    const Result<QString> text = co_await onWorker([&] { return textOf(*response); });
    if (!text)
        co_return ToolOutput::failure(text.error());

    ToolOutput output{response->isSuccess() ? Outcome::Done : Outcome::Failed, *text,
                      QJsonObject{{"url", url.toString()}, {"status", response->status}, {"text", *text}}};
    cutWithRestLogged(output, call, fromJson<Limits>(thread->config().section("limits")));
    addNote(output.text,
            QString("HTTP %1 from %2").arg(QString::number(response->status), url.toDisplayString()));
    co_return output;
}

} // namespace paddock::builtin
