#include "core/tools/mcp/McpSignIn.h"

#include "base/Log.h"
#include "base/OrderedJson.h"
#include "base/System.h"
#include "core/net/Http.h"
#include "core/providers/Keys.h"

#include <QCryptographicHash>
#include <QRandomGenerator>
#include <QTcpServer>
#include <QTcpSocket>
#include <QUrlQuery>

namespace paddock::mcp {

using namespace std::chrono_literals;

namespace {

constexpr auto timeToAgree = 10min;
constexpr auto base64Url = QByteArray::Base64UrlEncoding | QByteArray::OmitTrailingEquals;

using Form = QList<std::pair<QString, QString>>;

struct Account {
    QString resource;
    QString tokenEndpoint;
    QString clientId;
    QString clientSecret;
    bool usesBasicAuth = false;
    QString accessToken;
    QString refreshToken;
    PADDOCK_FIELDS(resource, tokenEndpoint, clientId, clientSecret, usesBasicAuth, accessToken, refreshToken)
};

struct Authority {
    QString resource;
    QString scopes;
    Json metadata;
};

thread_local QHash<QString, Account> accounts;
// A refresh token may serve only once, so threads that share a server share its renewal.
thread_local QHash<QString, Deferred<QString>> renewals;

QString entryOf(const QString &server)
{
    return "mcp " + QUrl(server).toString(QUrl::RemoveUserInfo | QUrl::RemoveQuery);
}

QByteArray encoded(const Form &form)
{
    QByteArrayList pairs;
    for (const auto &[name, value] : form) {
        if (!value.isEmpty())
            pairs.append(name.toLatin1() + '=' + QUrl::toPercentEncoding(value));
    }
    return pairs.join('&');
}

QString randomText()
{
    std::array<quint32, 8> words{};
    QRandomGenerator::system()->fillRange(words.data(), words.size());
    return QByteArray(reinterpret_cast<const char *>(words.data()), sizeof words).toBase64(base64Url);
}

// A server elsewhere cannot send Paddock to a port of this machine.
Result<QUrl> checkedAddress(const QUrl &url, const QUrl &server)
{
    if (isLoopback(url) ? isLoopback(server) && url.scheme().startsWith("http") : url.scheme() == "https")
        return url;
    return fail(QString("Its sign-in uses \"%1\", which is not a safe https:// address.")
                    .arg(url.toDisplayString().left(200)));
}

Task<Result<Json>> exchange(HttpRequest request, QUrl server, Cancel cancel)
{
    if (const auto safe = checkedAddress(request.url, server); !safe)
        co_return fail(safe.error());
    request.headers.emplace_back("Accept", "application/json");
    request.maxBytes = 1 << 20;
    request.stallTimeout = 30s;
    const auto response = co_await sendHttp(request, cancel);
    if (!response)
        co_return fail(response.error());
    const Json body = Json::parse(response->body).value_or(Json());
    if (response->isSuccess() && body.isObject())
        co_return body;
    co_return fail(QString("%1 answered HTTP %2. %3")
                       .arg(request.url.toDisplayString(), QString::number(response->status),
                            body["error_description"].toString(body["error"].toString()).left(300))
                       .trimmed());
}

Task<Result<Json>> firstDocument(QStringList addresses, QUrl server, Cancel cancel)
{
    Result<Json> document;
    for (const QString &address : addresses) {
        document = co_await exchange({.method = "GET", .url = address}, server, cancel);
        if (document)
            break;
    }
    co_return document;
}

QString wellKnown(const QUrl &url, const QString &name, bool withPath = true)
{
    return url.toString(QUrl::RemoveUserInfo | QUrl::RemovePath | QUrl::RemoveQuery) + "/.well-known/" +
           name + (withPath ? url.path().remove(QRegularExpression("/+$")) : QString());
}

QString parameterOf(const QString &challenge, const QString &name)
{
    const auto match = QRegularExpression("\\b" + name + "=(?:\"([^\"]*)\"|([^\\s,]+))").match(challenge);
    return match.captured(1) + match.captured(2);
}

Task<Result<Authority>> discover(QUrl server, Cancel cancel)
{
    const auto refusal = co_await sendHttp(
        {.url = server,
         .headers = {{"Content-Type", "application/json"}, {"Accept", "application/json, text/event-stream"}},
         .body = Json{{"jsonrpc", "2.0"}, {"id", 1}, {"method", "ping"}}.text(),
         .stallTimeout = 30s},
        cancel);
    if (!refusal)
        co_return fail(refusal.error());
    const QString challenge = refusal->header("WWW-Authenticate");
    const QString named = parameterOf(challenge, "resource_metadata");
    const QStringList places = named.isEmpty()
                                   ? QStringList{wellKnown(server, "oauth-protected-resource"),
                                                 wellKnown(server, "oauth-protected-resource", false)}
                                   : QStringList{named};
    // A server of the first revision has none, and is its own authority.
    const Json about = (co_await firstDocument(places, server, cancel)).value_or(Json());
    const QString origin = server.toString(QUrl::RemoveUserInfo | QUrl::RemovePath | QUrl::RemoveQuery);
    Authority found{about["resource"].toString(origin + server.path()), parameterOf(challenge, "scope")};
    if (originOf(found.resource) != originOf(server))
        co_return fail("It asks for a token that is meant for another server: " + found.resource.left(200));
    if (found.scopes.isEmpty())
        found.scopes = fromJson<QStringList>(about["scopes_supported"].toQt()).join(' ');

    const QUrl issuer =
        QUrl(about["authorization_servers"][0].toString(origin)).adjusted(QUrl::StripTrailingSlash);
    const auto metadata = co_await firstDocument({wellKnown(issuer, "oauth-authorization-server"),
                                                  wellKnown(issuer, "openid-configuration"),
                                                  issuer.toString() + "/.well-known/openid-configuration"},
                                                 server, cancel);
    if (!metadata)
        co_return fail("It offers no OAuth sign-in. " + metadata.error().message, metadata.error().kind);
    found.metadata = *metadata;
    if (!QUrl(found.metadata["issuer"].toString()).matches(issuer, QUrl::StripTrailingSlash) &&
        found.metadata["issuer"] != Json(QString(issuer.toString() + '/')) &&
        issuer.toString() != found.metadata["issuer"].toString() + '/')
        co_return fail("Its authorization server answers under another name than its own.");
    if (!found.metadata["code_challenge_methods_supported"].items().contains(Json("S256")))
        co_return fail("Its authorization server does not support PKCE, which MCP requires.");
    co_return found;
}

Task<Result<Account>> clientAt(Authority authority, McpSpec spec, QString redirect, Cancel cancel)
{
    Account account{authority.resource, authority.metadata["token_endpoint"].toString(), spec.clientId,
                    spec.clientSecret};
    const QList<Json> methods = authority.metadata["token_endpoint_auth_methods_supported"].items();
    account.usesBasicAuth = !methods.contains(Json("client_secret_post"));
    if (!account.clientId.isEmpty())
        co_return account;
    if (!authority.metadata.contains("registration_endpoint"))
        co_return fail(
            "It registers no new clients. Register one with it, and give `oauth.clientId` in its entry.");
    const Json wanted{{"client_name", "Paddock"},
                      {"application_type", "native"},
                      {"redirect_uris", QList<Json>{redirect}},
                      {"grant_types", QList<Json>{"authorization_code", "refresh_token"}},
                      {"response_types", QList<Json>{"code"}},
                      {"token_endpoint_auth_method", "none"},
                      {"scope", authority.scopes.isEmpty() ? Json() : authority.scopes}};
    const auto client = co_await exchange({.url = authority.metadata["registration_endpoint"].toString(),
                                           .headers = {{"Content-Type", "application/json"}},
                                           .body = wanted.text()},
                                          spec.url, cancel);
    co_return client.map([&](const Json &given) {
        account.clientId = given["client_id"].toString();
        account.clientSecret = given["client_secret"].toString();
        account.usesBasicAuth = given["token_endpoint_auth_method"] == "client_secret_basic";
        return account;
    });
}

Task<Result<Account>> withTokens(Account account, Form grant, Cancel cancel)
{
    HttpRequest request{.url = account.tokenEndpoint,
                        .headers = {{"Content-Type", "application/x-www-form-urlencoded"}}};
    grant << Form{{"client_id", account.clientId}, {"resource", account.resource}};
    if (account.usesBasicAuth && !account.clientSecret.isEmpty()) {
        const QByteArray login =
            QUrl::toPercentEncoding(account.clientId) + ':' + QUrl::toPercentEncoding(account.clientSecret);
        request.headers.emplace_back("Authorization", "Basic " + login.toBase64());
    } else {
        grant.append({"client_secret", account.clientSecret});
    }
    request.body = encoded(grant);
    const auto tokens = co_await exchange(request, account.resource, cancel);
    if (!tokens || !(*tokens)["access_token"].isString())
        co_return fail(tokens ? Error{"Its authorization server gave no token."} : tokens.error());
    account.accessToken = (*tokens)["access_token"].toString();
    account.refreshToken = (*tokens)["refresh_token"].toString(account.refreshToken);
    co_return account;
}

// The query with which the browser comes back. Other requests are turned away, and the wait goes on.
Task<std::optional<QUrlQuery>> browsersReturn(QTcpServer *listener, QString state, Cancel cancel)
{
    const Deferred<std::optional<QUrlQuery>> returned;
    QTimer deadline;
    const auto serve = [=](QTcpSocket *socket) {
        if (!socket->canReadLine() && socket->bytesAvailable() < (16 << 10))
            return;
        const QUrlQuery query(QUrl(QString(socket->readAll().split(' ').value(1))));
        const bool isOurs = query.queryItemValue("state") == state;
        socket->write(isOurs ? "HTTP/1.0 200 OK\r\nContent-Type: text/plain\r\n\r\nYou can close this page "
                               "and go back to Paddock.\n"
                             : "HTTP/1.0 404 Not Found\r\n\r\n");
        socket->flush();
        socket->disconnectFromHost();
        if (isOurs)
            returned.resolve(query);
    };
    QObject::connect(listener, &QTcpServer::newConnection, &deadline, [&] {
        while (QTcpSocket *socket = listener->nextPendingConnection())
            QObject::connect(socket, &QTcpSocket::readyRead, &deadline, std::bind_front(serve, socket));
    });
    deadline.callOnTimeout([returned] { returned.resolve(std::nullopt); });
    deadline.start(timeToAgree);
    const std::stop_callback onCancel(cancel, [returned] { returned.resolve(std::nullopt); });
    co_return co_await returned;
}

Task<Result<>> keep(QString server, Account account)
{
    accounts[entryOf(server)] = account;
    return storeSecret(entryOf(server), jsonText(toJson(account)), {});
}

Task<QString> renew(QString server, QString refused, Cancel cancel)
{
    Account account = accounts.value(entryOf(server));
    // Another process may have signed in, or used the refresh token.
    if (account.accessToken.isEmpty() || account.accessToken == refused)
        readJson(parseJson((co_await readSecret(entryOf(server), cancel)).value_or(QString()).toUtf8())
                     .value_or(QJsonValue()),
                 account);
    accounts[entryOf(server)] = account;
    if (account.accessToken != refused)
        co_return account.accessToken;
    if (account.refreshToken.isEmpty())
        co_return QString();
    const auto fresh = co_await withTokens(
        account, {{"grant_type", "refresh_token"}, {"refresh_token", account.refreshToken}}, {});
    if (fresh)
        logFailure(logNet(), co_await keep(server, *fresh));
    co_return fresh.value_or(Account()).accessToken;
}

} // namespace

Task<Result<QString>> signIn(McpSpec spec, std::function<void(const QUrl &)> show, Cancel cancel)
{
    if (spec.url.isEmpty())
        co_return fail("Only a server with a `url` has a sign-in.", Error::Kind::Usage);
    auto authority = co_await discover(spec.url, cancel);
    if (!authority)
        co_return fail(authority.error());
    if (!spec.scopes.isEmpty())
        authority->scopes = spec.scopes;
    QTcpServer listener;
    if (!listener.listen(QHostAddress::LocalHost, spec.callbackPort))
        co_return fail(QString("Cannot listen on port %1: %2.")
                           .arg(QString::number(spec.callbackPort), listener.errorString()));
    const QString redirect = QString("http://localhost:%1/callback").arg(listener.serverPort());
    const auto client = co_await clientAt(*authority, spec, redirect, cancel);
    auto page = client.and_then([&](const Account &) {
        return checkedAddress(authority->metadata["authorization_endpoint"].toString(), spec.url);
    });
    if (!page)
        co_return fail(page.error());

    const QString verifier = randomText();
    const QString state = randomText();
    const QString challenge =
        QCryptographicHash::hash(verifier.toLatin1(), QCryptographicHash::Sha256).toBase64(base64Url);
    page->setQuery((page->hasQuery() ? page->query(QUrl::FullyEncoded) + '&' : QString()) +
                   encoded({{"response_type", "code"},
                            {"client_id", client->clientId},
                            {"redirect_uri", redirect},
                            {"state", state},
                            {"code_challenge", challenge},
                            {"code_challenge_method", "S256"},
                            {"resource", client->resource},
                            {"scope", authority->scopes}}));
    show(*page);
    const std::optional<QUrlQuery> answer = co_await browsersReturn(&listener, state, cancel);
    if (!answer)
        co_return cancel.stop_requested() ? cancelled()
                                          : fail("The sign-in was not finished within ten minutes.");
    const auto item = [&](const char *name) { return answer->queryItemValue(name, QUrl::FullyDecoded); };
    if ((answer->hasQueryItem("iss") ||
         authority->metadata["authorization_response_iss_parameter_supported"].toBool()) &&
        item("iss") != authority->metadata["issuer"].toString())
        co_return fail("The answer came from another authorization server than the one that was asked.");
    if (item("code").isEmpty())
        co_return fail("The sign-in was refused: " +
                       (item("error") + ' ' + item("error_description").replace('+', ' ')).left(300));

    const auto account = co_await withTokens(*client,
                                             {{"grant_type", "authorization_code"},
                                              {"code", item("code")},
                                              {"redirect_uri", redirect},
                                              {"code_verifier", verifier}},
                                             cancel);
    if (!account)
        co_return fail(account.error());
    const Result<> kept = co_await keep(spec.url, *account);
    co_return kept ? QString()
                   : "The sign-in lasts only until Paddock quits, since the system keyring is not available.";
}

Task<Result<>> signOut(McpSpec spec, Cancel cancel)
{
    accounts.remove(entryOf(spec.url));
    return storeSecret(entryOf(spec.url), {}, std::move(cancel));
}

Task<QString> nextToken(QString server, QString refused, Cancel cancel)
{
    if (renewals.contains(server))
        co_return co_await renewals.value(server);
    renewals.insert(server, {});
    const QString token = co_await renew(server, refused, cancel);
    renewals.take(server).resolve(token);
    co_return token;
}

} // namespace paddock::mcp
