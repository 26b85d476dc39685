#include "core/net/SseParser.h"
#include "core/text/Secrets.h"
#include "core/tools/mcp/McpSignIn.h"
#include "core/tools/mcp/McpTransport.h"

namespace paddock {

namespace {

class HttpTransport : public McpTransport {
public:
    HttpTransport(McpSpec spec, Secrets &secrets) : m_spec(std::move(spec)), m_secrets(secrets) {}

    Task<Result<>> open(Cancel) override { co_return success(); }

    // The connection cancels this once a request has its answer, which ends a stream that lingers.
    Task<Result<>> send(Json message, HttpHeaders headers, Cancel cancel) override
    {
        HttpRequest post = request("POST");
        post.headers += headers;
        post.headers.emplace_back("Content-Type", "application/json");
        post.body = message.text();
        QByteArray lastEvent;
        Result<> outcome = co_await exchange(post, &lastEvent, cancel);

        // A server that numbers its events may hang up, and expects the client to come back for the rest.
        while (!lastEvent.isEmpty() && (outcome || outcome.error().kind == Error::Kind::Busy) &&
               co_await sleepFor(reconnectDelay, cancel)) {
            outcome = co_await exchange(request("GET"), &lastEvent, cancel);
            if (!outcome && outcome.error().kind == Error::Kind::NotFound)
                co_return fail(outcome.error().message);
        }
        co_return outcome;
    }

    void listen() override { m_tasks.spawn(followNotifications()); }

    Task<> close() override
    {
        m_tasks.cancel();
        co_await m_tasks.join();
        if (m_session.isEmpty())
            co_return;
        HttpRequest goodbye = request("DELETE");
        goodbye.stallTimeout = std::chrono::seconds(1);
        goodbye.onData = [](const HttpResponse &, const QByteArray &) { return false; };
        m_session.clear();
        std::ignore = co_await sendHttp(withToken(goodbye)); // the server ends idle sessions anyway
    }

private:
    static constexpr std::chrono::seconds reconnectDelay{1};
    static constexpr std::chrono::seconds longestReconnectDelay{60};

    HttpRequest request(const QByteArray &method) const
    {
        HttpRequest made{
            .method = method, .url = m_spec.url, .stallTimeout = {}, .maxBytes = maxMessageBytes};
        for (const QString &name : m_spec.headers.keys())
            made.headers.append({name.toUtf8(), m_spec.headers[name].toUtf8()});
        made.headers.emplace_back("Accept", "application/json, text/event-stream");
        if (!protocolVersion.isEmpty())
            made.headers.append({"MCP-Protocol-Version", protocolVersion.toUtf8()});
        if (!m_session.isEmpty())
            made.headers.append({"Mcp-Session-Id", m_session});
        return made;
    }

    HttpRequest withToken(HttpRequest outgoing) const
    {
        if (!m_token.isEmpty())
            outgoing.headers.append({"Authorization", "Bearer " + m_token.toUtf8()});
        return outgoing;
    }

    // What was refused for its token was not acted on. The stored token may have expired too.
    Task<Result<HttpResponse>> sendSignedIn(HttpRequest outgoing, QByteArray *body, Cancel cancel)
    {
        constexpr int tokensToTry = 2;
        const bool hasOwnToken =
            QStringList(m_spec.headers.keys()).contains("Authorization", Qt::CaseInsensitive);
        for (int tries = 0;; ++tries) {
            const QString sent = m_token;
            auto response = co_await sendHttp(withToken(outgoing), cancel);
            if (!response || response->status != 401 || hasOwnToken)
                co_return response;
            m_token = tries < tokensToTry ? co_await mcp::nextToken(m_spec.url, sent, cancel) : QString();
            m_secrets.add(m_token);
            needsSignIn = m_token.isEmpty();
            if (needsSignIn)
                co_return fail(
                    "It wants you to sign in, with `paddock mcp login` and its name. If it takes a "
                    "token instead, put that under `headers`, as \"Authorization\": \"Bearer ${TOKEN}\".");
            body->clear();
        }
    }

    Task<Result<>> exchange(HttpRequest outgoing, QByteArray *lastEvent, Cancel cancel)
    {
        const bool hadSession = !m_session.isEmpty();
        SseParser parser;
        QByteArray body;
        const auto take = [&](const QList<SseEvent> &events) {
            for (const SseEvent &event : events) {
                *lastEvent = event.id.isEmpty() ? *lastEvent : event.id;
                onText(event.data);
            }
        };
        if (!lastEvent->isEmpty())
            outgoing.headers.append({"Last-Event-ID", *lastEvent});
        outgoing.onData = [&](const HttpResponse &head, const QByteArray &bytes) {
            if (m_session.isEmpty() && protocolVersion.isEmpty() && head.isSuccess())
                m_session = head.header("Mcp-Session-Id");
            if (head.isSuccess() && head.header("Content-Type").toLower().startsWith("text/event-stream"))
                take(parser.feed(bytes));
            else
                body += bytes;
            return true;
        };
        const auto response = co_await sendSignedIn(outgoing, &body, cancel);
        if (!response)
            co_return fail(response.error());
        if (response->status == 404 && hadSession)
            co_return fail("It has ended the session.", Error::Kind::NotFound);
        take(parser.finish());
        if (response->status != 401 && response->status != 403)
            onText(body);
        co_return response->isSuccess() ? success() : refusal(response->status, body);
    }

    static Result<> refusal(int status, const QByteArray &body)
    {
        QString text = QString("It answered with HTTP status %1.").arg(status);
        if (status == 401 || status == 403)
            text += " Put a valid token under `headers`, as \"Authorization\": \"Bearer ${TOKEN}\".";
        else if (status == 404 || status == 405)
            text += " Check that `url` is its Streamable HTTP endpoint.";
        return fail((text + ' ' + QString::fromUtf8(body.left(300)).simplified()).trimmed(),
                    status == 400 ? Error::Kind::Usage : Error::Kind::Failed);
    }

    // A server without such a stream refuses the request, which ends the loop.
    Task<> followNotifications()
    {
        const Cancel closing = m_tasks.cancellation();
        QByteArray lastEvent;
        for (auto delay = reconnectDelay;; delay = std::min(delay * 2, longestReconnectDelay)) {
            const Result<> outcome = co_await exchange(request("GET"), &lastEvent, closing);
            if ((!outcome && outcome.error().kind != Error::Kind::Busy) || !co_await sleepFor(delay, closing))
                co_return;
        }
    }

    McpSpec m_spec;
    Secrets &m_secrets;
    QString m_token;
    QByteArray m_session;
};

} // namespace

std::unique_ptr<McpTransport> makeHttpTransport(const McpSpec &spec, Secrets &secrets)
{
    return std::make_unique<HttpTransport>(spec, secrets);
}

} // namespace paddock
