#include "core/config/Catalog.h"

#include "base/System.h"
#include "core/config/OutsideAgents.h"
#include "core/config/Passwords.h"
#include "core/net/Http.h"

#include <QRegularExpression>

namespace paddock {

namespace {

QJsonValue builtInData(const QString &name)
{
    return parseJson(loadFile(":/models/" + name).value()).value();
}

// Gateways put the maker before a model's name, and makers put a date after it.
QStringList namesFromLooseToExact(const QString &model)
{
    static const QRegularExpression date(R"(-\d{4}-?\d\d-?\d\d$)");
    const QString bare = model.section('/', -1);
    QString undated = bare;
    if (!bare.isEmpty() && bare.back().isDigit())
        undated.remove(date);
    return {QString(undated).replace('.', '-'), undated, bare, model};
}

Result<Provider> namedProvider(const QList<Provider> &known, const ModelChoice &choice)
{
    QString name = choice.provider;
    if (name.isEmpty())
        name = choice.baseUrl.isEmpty() && choice.name.startsWith("claude") ? "anthropic" : "openai";
    if (name == nameOf(Protocol::Recorded))
        return Provider{
            .name = name, .title = "recorded replies", .protocol = Protocol::Recorded, .isMetered = false};

    if (const OutsideAgent *agent = outsideAgentOf(choice))
        return Provider{.name = name, .title = agent->title, .keyVariable = agent->keyVariable};
    QStringList names;
    for (const Provider &provider : known) {
        if (provider.name == name)
            return provider;
        names.append(provider.name);
    }
    return fail(QString("There is no provider \"%1\". Choose one of: %2.").arg(name, names.join(", ")),
                Error::Kind::Usage);
}

// Servers that people run themselves are at any address.
Dialect localDialectOf(Dialect named, const QUrl &url)
{
    if (named == Dialect::Ollama || named == Dialect::LmStudio)
        return named;
    return url.port() == 11434 ? Dialect::Ollama : url.port() == 1234 ? Dialect::LmStudio : Dialect::Common;
}

// A key variable and a dialect belong to a host: at another address, those of that host apply, or none.
// Only a gateway on this machine may stand in for the provider and get its key.
Provider movedTo(Provider provider, const ModelChoice &choice, const QList<Provider> &known)
{
    const QString ownVariable = provider.keyVariable;
    const QString origin = originOf(choice.baseUrl);
    const auto isThere = [&](const Provider &one) { return originOf(one.baseUrl) == origin; };
    if (!isThere(provider)) {
        if (const auto host = std::ranges::find_if(known, isThere); host != known.end()) {
            const Protocol protocol = choice.provider.isEmpty() ? host->protocol : provider.protocol;
            provider = *host;
            provider.protocol = protocol;
        } else {
            provider.title = QUrl(choice.baseUrl).adjusted(QUrl::RemoveUserInfo).authority();
            provider.dialect = localDialectOf(provider.dialect, choice.baseUrl);
            provider.keyVariable.clear();
        }
    }
    if (provider.keyVariable.isEmpty() && isLoopback(choice.baseUrl))
        provider.keyVariable = ownVariable;
    provider.baseUrl = choice.baseUrl;
    return provider;
}

} // namespace

std::optional<double> ModelFacts::costOf(qint64 input, qint64 output, qint64 cacheRead,
                                         qint64 cacheWrite) const
{
    const Price &rate = longContextTokens && input > *longContextTokens ? longContextPrice : price;
    if (!rate.input || !rate.output)
        return std::nullopt;
    const qint64 fresh = std::max<qint64>(0, input - cacheRead - cacheWrite);
    return (fresh * *rate.input + cacheRead * rate.cacheRead.value_or(*rate.input) +
            cacheWrite * rate.cacheWrite.value_or(*rate.input) + output * *rate.output) /
           1e6;
}

bool isOlderClaude(const QString &model)
{
    static const QRegularExpression older(R"(claude-(3|[a-z]+-4))");
    return model.contains(older);
}

QStringList allEfforts()
{
    return {"none", "minimal", "low", "medium", "high", "xhigh", "max"};
}

QString ModelFacts::effortFor(const QString &wanted) const
{
    const QStringList all = allEfforts();
    if (!efforts || !all.contains(wanted))
        return wanted;
    // Less reasoning is no reason for none at all.
    const auto distance = [&](const QString &effort) {
        return effort == "none" && wanted != effort ? all.size()
                                                    : std::abs(all.indexOf(effort) - all.indexOf(wanted));
    };
    return efforts->isEmpty() ? QString() : std::ranges::min(*efforts, {}, distance);
}

QUrl Endpoint::url(const QString &path) const
{
    QUrl url = QUrl(provider.baseUrl).adjusted(QUrl::StripTrailingSlash);
    url.setPath((url.path() == "/" ? QString() : url.path()) + path);
    return url;
}

QString Endpoint::address() const
{
    return url().toString(QUrl::RemoveUserInfo | QUrl::RemoveQuery);
}

QList<Provider> providers(const Config &config)
{
    static const auto presets = fromJson<QList<Provider>>(builtInData("providers.json"));
    QList<Provider> all = presets;
    const QJsonObject configured = config.section("providers").toObject();
    for (const QString &name : configured.keys()) {
        auto found = std::ranges::find(all, name, &Provider::name);
        if (found == all.end())
            found = all.insert(all.cend(), {.name = name, .title = name});
        readJson(configured[name], *found);
    }
    return all;
}

ModelFacts modelFacts(const Config &config, const QString &model)
{
    static const QJsonValue builtIn = builtInData("models.json");
    const QStringList names = namesFromLooseToExact(model);
    ModelFacts facts;
    for (const QString &name : names)
        readJson(builtIn[name], facts);
    const QJsonValue configured = config.section("models");
    for (const QString &name : names) {
        // The user's price replaces the whole list price, its cache and long-context rates too.
        if (configured[name]["price"].isObject()) {
            facts.price = {};
            facts.longContextTokens.reset();
        }
        readJson(configured[name], facts);
    }
    return facts;
}

Result<Endpoint> endpointFor(const Config &config, const ModelChoice &choice)
{
    const QList<Provider> known = providers(config);
    const Result<Provider> named = namedProvider(known, choice);
    if (!named)
        return fail(named.error());

    Endpoint endpoint{.provider = *named, .model = choice, .facts = modelFacts(config, choice.name)};
    if (named->protocol == Protocol::Recorded)
        return endpoint;
    if (outsideAgentOf(choice))
        endpoint.provider.baseUrl = choice.baseUrl;
    else if (!choice.baseUrl.isEmpty())
        endpoint.provider = movedTo(*named, choice, known);
    if (!choice.keyVariable.isEmpty())
        endpoint.provider.keyVariable = choice.keyVariable;
    if (outsideAgentOf(choice) && choice.baseUrl.isEmpty())
        return endpoint;
    endpoint.needsKey = choice.baseUrl.isEmpty() && !endpoint.provider.keyVariable.isEmpty();

    const QUrl url = endpoint.url();
    if ((url.scheme() != "http" && url.scheme() != "https") || url.host().isEmpty()) {
        return fail(QString("\"%1\" is not a base URL. Write it like http://localhost:8080/v1.")
                        .arg(withPasswordMasked(endpoint.provider.baseUrl)),
                    Error::Kind::Usage);
    }
    // Its recent models take no tools over Chat Completions.
    if (endpoint.provider.protocol == Protocol::ChatCompletions &&
        ('.' + url.host()).endsWith(".api.openai.com"))
        endpoint.provider.protocol = Protocol::OpenAiResponses;
    return endpoint;
}

ModelChoice changedChoice(const Config &config, const ModelChoice &before, const QJsonValue &changes)
{
    ModelChoice after = before;
    // Another maker's agent has models of its own, and would take its login to any address.
    const OutsideAgent *const agent =
        outsideAgentOf({.provider = changes["provider"].toString(before.provider)});
    if (agent != outsideAgentOf(before))
        after = agent ? agent->choice() : ModelChoice();
    readJson(holdPasswords(changes, PasswordSource::Given), after);
    const bool namesOnlyProtocol = after.provider.isEmpty() || enumFromName<Protocol>(after.provider);
    if (after.provider != before.provider && !namesOnlyProtocol && changes["baseUrl"].isUndefined())
        after.baseUrl.clear();

    const auto originFor = [&](const ModelChoice &choice) {
        return originOf(endpointFor(config, choice).value_or(Endpoint()).url());
    };
    if (!after.keyVariable.isEmpty() && changes["keyVariable"].isUndefined() && after != before &&
        originFor(after) != originFor(before))
        after.keyVariable.clear();
    return after;
}

Result<> checkModelChoice(const ModelChoice &choice, const Config &config)
{
    if (const Result<Endpoint> endpoint = endpointFor(config, choice); !endpoint)
        return fail(endpoint.error());
    if (choice.name.isEmpty()) {
        return fail("No model is chosen. Pass --agent claude-code, --agent codex, or --model NAME (with "
                    "--provider or --base-url); or choose one in "
                    "the window under Settings > Models.");
    }
    return success();
}

} // namespace paddock
