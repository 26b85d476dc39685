#include "core/providers/ServerCheck.h"

#include "base/System.h"
#include "core/config/Passwords.h"
#include "core/providers/Keys.h"
#include "core/providers/ModelRequest.h"
#include "core/providers/ServerFacts.h"
#include "core/providers/Wire.h"
#include "core/text/Secrets.h"

namespace paddock {

using namespace std::chrono_literals;

namespace {

using Listing = tl::expected<QList<ListedModel>, Failure>;

constexpr auto listTime = 20s;
constexpr auto localListTime = 2s;
constexpr double testSeconds = 120;
constexpr qint64 testOutputTokens = 4096; // reasoning counts too
constexpr qint64 leastUsefulContext = 8000;

ListedModel listedModel(const Json &entry)
{
    // Gemini lists its models under a prefix that its requests do not need.
    const QString id = entry["id"].toString();
    ListedModel model{id.startsWith("models/gemini") ? id.section('/', 1) : id};
    for (const Json &size : {entry["context_length"], entry["max_model_len"], entry["max_input_tokens"],
                             entry["context_window"], entry["max_context_length"], entry["meta"]["n_ctx"]}) {
        if (size.toInteger() > 0)
            model.contextTokens = size.toInteger();
    }
    return model;
}

Task<Listing> fetchList(Endpoint endpoint, QString key, std::chrono::milliseconds patience, Cancel cancel)
{
    const Result<QUrl> url = co_await withPassword(endpoint.url("/models"), cancel);
    if (!url)
        co_return tl::make_unexpected(Failure::missingPassword(url.error()));
    HttpRequest request{.method = "GET",
                        .url = *url,
                        .headers = wireOf(endpoint.provider.protocol).headers(key.toUtf8()),
                        .stallTimeout = patience,
                        .isRepeatable = true};
    if (endpoint.provider.protocol == Protocol::AnthropicMessages && !request.url.hasQuery())
        request.url.setQuery("limit=1000");
    const Result<HttpResponse> response = co_await sendHttp(request, cancel);
    if (!response)
        co_return tl::make_unexpected(Failure::fromTransport(response.error()));
    if (!response->isSuccess())
        co_return tl::make_unexpected(Failure::fromResponse(*response));

    const Json body = Json::parse(response->body).value_or(Json());
    if (!body.isArray() && body["data"].isAbsent()) {
        co_return tl::make_unexpected(Failure{
            Failure::Kind::NotFound, "The answer is not a list of models: " + gistOfPage(response->body)});
    }
    QList<ListedModel> models;
    for (const Json &entry : body["data"].items() + body.items())
        models.append(listedModel(entry));
    models.removeIf([](const ListedModel &model) { return model.name.isEmpty(); });
    std::ranges::sort(models, {}, &ListedModel::name);
    co_return models;
}

Task<Attempt> askForCall(Endpoint endpoint, QString key, Cancel cancel)
{
    const OfferedTool ping{
        "ping",
        "Checks the connection.",
        {{"properties", Json{{"word", Json{{"type", "string"}}}}}, {"required", QList<Json>{"word"}}}};
    const QByteArray body =
        wireOf(endpoint.provider.protocol)
            .writer(endpoint)
            ->request({.tools = {ping}}, {Turn{.text = "Call the tool ping with the word OK."}});
    co_return co_await requestReply(endpoint, key, body, {}, cancel);
}

tl::unexpected<Error> explained(const Failure &failure, const Endpoint &endpoint, const QString &key)
{
    Error error = failure.explain(endpoint, !key.isEmpty());
    if (failure.kind == Failure::Kind::Transient || failure.kind == Failure::Kind::Other)
        error.message = failure.cause;
    if (failure.kind == Failure::Kind::Key && key.isEmpty())
        error.kind = Error::Kind::NotFound;
    else if (failure.kind == Failure::Kind::Key && key != keyFromEnvironment(endpoint))
        error.message = failure.cause + " Check the API key.";
    Secrets secrets;
    secrets.add(key);
    secrets.add(knownPassword(endpoint.url()));
    error.message = secrets.scrub(error.message);
    return fail(error);
}

} // namespace

Task<Result<QList<ListedModel>>> listModels(Endpoint endpoint, QString key, Cancel cancel)
{
    if (key.isEmpty())
        key = co_await findKey(endpoint, cancel);
    if (key.isEmpty() && endpoint.needsKey && !cancel.stop_requested())
        co_return explained(Failure::missingKey(endpoint), endpoint, key);
    const Listing listing = co_await fetchList(endpoint, key, listTime, cancel);
    if (!listing)
        co_return explained(listing.error(), endpoint, key);
    co_return *listing;
}

Task<Result<QString>> testConnection(Endpoint endpoint, QString key, Cancel cancel)
{
    if (key.isEmpty())
        key = co_await findKey(endpoint, cancel);
    if (key.isEmpty() && endpoint.needsKey && !cancel.stop_requested())
        co_return explained(Failure::missingKey(endpoint), endpoint, key);
    endpoint.provider.stallSeconds = std::min(endpoint.provider.stallSeconds, testSeconds);
    endpoint.model.maxOutputTokens = testOutputTokens;
    const qint64 start = now();
    endpoint = co_await withServersFacts(endpoint, key, cancel);
    if (silentLimitOf(endpoint) && endpoint.facts.contextTokens < leastUsefulContext)
        co_return explained(Failure::beyondLoadedContext(endpoint, leastUsefulContext / 2), endpoint, key);

    Attempt attempt = co_await askForCall(endpoint, key, cancel);
    if (attempt.reply.failure && attempt.reply.failure->kind == Failure::Kind::WantsResponses) {
        endpoint.provider.protocol = Protocol::OpenAiResponses;
        attempt = co_await askForCall(endpoint, key, cancel);
    }
    if (attempt.reply.failure)
        co_return explained(*attempt.reply.failure, endpoint, key);
    if (attempt.reply.response.toolCalls.isEmpty())
        co_return fail(
            QString("%1 answered, but did not call the tool that it was asked to. An agent needs a "
                    "model and a server that support tool calls.")
                .arg(endpoint.model.name));
    co_return QString("Connected: %1 called a tool in %2 s.")
        .arg(endpoint.model.name)
        .arg((now() - start) / 1000.0, 0, 'f', 1);
}

Task<QList<LocalServer>> findLocalServers(Config config, Cancel cancel)
{
    std::vector<std::pair<Provider, Task<Listing>>> asked;
    for (const Provider &provider : providers(config)) {
        if (const Endpoint endpoint{provider}; isLoopback(endpoint.url()))
            asked.emplace_back(provider,
                               fetchList(endpoint, keyFromEnvironment(endpoint), localListTime, cancel));
    }
    QList<LocalServer> found;
    for (auto &[provider, answer] : asked) {
        if (const Listing listing = co_await answer)
            found.append({provider, *listing});
    }
    co_return found;
}

} // namespace paddock
