#include "core/tools/custom/Connector.h"

#include "core/net/Http.h"
#include "core/tools/builtin/StreamCapture.h"
#include "core/tools/custom/Template.h"

#include <QTimer>

namespace paddock {

namespace {

constexpr qint64 maxConnectorResponse = 4 << 20;

QString percentEncoded(const QString &text)
{
    return QString::fromLatin1(QUrl::toPercentEncoding(text));
}

Result<QString> addressOf(const Connector &connector, const TemplateValues &values)
{
    for (const Placeholder &place : placeholdersIn(connector.url)) {
        const QString value = plainText(values.sources[place.source][place.key]);
        if (value.isEmpty() || value == "." || value == "..")
            return fail(
                QString("`%1` goes into the URL, so it cannot be empty, \".\" or \"..\".").arg(place.key));
    }
    // A context value at the very start is a base URL.
    QString address = values.fill(connector.url, [](const Placeholder &place, const QString &value) {
        return place.start == 0 ? value : percentEncoded(value);
    });
    for (auto item = connector.query.begin(); item != connector.query.end(); ++item) {
        if (values.hasAllFor(item->toString()))
            address += (address.contains('?') ? '&' : '?') + percentEncoded(item.key()) + '=' +
                       percentEncoded(values.fill(item->toString()));
    }
    return address;
}

Result<HttpRequest> requestOf(const Connector &connector, const Invocation &call)
{
    const TemplateValues values{{{"input", call.input}, {"context", call.context}}};
    const auto address = addressOf(connector, values);
    if (!address)
        return fail(address.error());
    HttpRequest request{.method = connector.method.toLatin1(),
                        .url = QUrl(*address),
                        .stallTimeout = {},
                        .maxBytes = maxConnectorResponse};
    if (request.url.host().isEmpty() || (request.url.scheme() != "http" && request.url.scheme() != "https"))
        return fail(QString("The tool's URL %1 does not give an http or https address.").arg(connector.url));

    bool hasContentType = false;
    for (auto header = connector.headers.begin(); header != connector.headers.end(); ++header) {
        if (!values.hasAllFor(header->toString()))
            continue;
        const QString value = values.fill(header->toString());
        if (std::ranges::any_of(value, [](QChar character) { return character.unicode() < ' '; }))
            return fail(
                QString("The header %1 cannot hold a line break or a control character.").arg(header.key()));
        request.headers.emplace_back(header.key().toUtf8(), value.toUtf8());
        hasContentType |= header.key().toLower() == "content-type";
    }
    if (connector.body || connector.method.startsWith('P')) {
        request.body = connector.body ? Json(values.fillJson(*connector.body)).text()
                                      : inOrder(call.input, call.inputOrder).text();
        if (!hasContentType)
            request.headers.emplace_back("Content-Type", "application/json");
    }
    return request;
}

} // namespace

Result<> Connector::checkUrl() const
{
    if (!url.startsWith("http://") && !url.startsWith("https://") && !url.startsWith("{{"))
        return fail("must start with https://, http:// or a context value.");
    for (const Placeholder &place : placeholdersIn(url)) {
        const QString before = url.left(place.start).remove("://");
        if (place.source == "input" && !before.contains('/') && !before.contains('?'))
            return fail("lets the input choose the host. Use input only after the host's closing slash.");
    }
    return {};
}

Task<ToolOutput> callConnector(Connector connector, Invocation call)
{
    const auto request = requestOf(connector, call);
    if (!request)
        co_return ToolOutput::failure(request.error());

    std::stop_source stop;
    const std::stop_callback onCancel(call.cancel, [&stop] { stop.request_stop(); });
    QTimer deadline;
    deadline.callOnTimeout([&stop] { stop.request_stop(); });
    deadline.start(std::chrono::milliseconds(connector.timeoutMs));
    const auto response = co_await sendHttp(*request, stop.get_token());
    if (!response && stop.stop_requested() && !call.cancel.stop_requested())
        co_return ToolOutput::failure(
            {QString("No answer within %1 ms. The request may still have taken effect.")
                 .arg(connector.timeoutMs)});
    if (!response)
        co_return ToolOutput::failure(response.error());

    const QJsonValue value = parseJson(response->body).value_or(QString::fromUtf8(response->body));
    // Written anew, so that a secret is found however the server escaped it.
    StreamCapture capture(connector.maxCharacters);
    capture.add(plainText(call.secrets.scrub(value)).toUtf8());
    const QString text = capture.text();
    const QString status = QString("HTTP %1").arg(response->status);
    const QJsonObject details{{"status", response->status}};
    if (!response->isSuccess())
        co_return ToolOutput{.outcome = Outcome::Failed, .text = status + ": " + text, .details = details};
    co_return ToolOutput{
        .text = text.isEmpty() ? status : text, .value = call.secrets.scrub(value), .details = details};
}

Task<Result<QJsonObject>> previewConnector(Connector connector, Invocation call)
{
    co_return addressOf(connector, {{{"input", call.input}, {"context", contextByName(call.context)}}})
        .map([&](const QString &address) {
            return QJsonObject{{"request", connector.method + ' ' + address}};
        });
}

} // namespace paddock
