#include "core/providers/ServerFacts.h"

#include "core/providers/Keys.h"
#include "core/providers/Wire.h"

namespace paddock {

using namespace std::chrono_literals;

namespace {

constexpr qint64 roomForReply = 1024;

// Absent on any failure: the request that follows will say what is wrong.
Task<Json> ask(Endpoint endpoint, QString key, QString path, Cancel cancel, Json posted = {})
{
    const Result<QUrl> url = co_await withPassword(endpoint.url("/").resolved(path), cancel);
    if (!url)
        co_return Json();
    const bool posts = !posted.isAbsent();
    const Result<HttpResponse> response =
        co_await sendHttp({.method = posts ? "POST" : "GET",
                           .url = *url,
                           .headers = wireOf(endpoint.provider.protocol).headers(key.toUtf8()),
                           .body = posts ? posted.text() : QByteArray(),
                           .stallTimeout = posts ? 5min : 10s,
                           .isRepeatable = true},
                          cancel);
    co_return response && response->isSuccess() ? Json::parse(response->body).value_or(Json()) : Json();
}

Json entryNamed(const Json &list, const char *key, const QString &model)
{
    for (const Json &entry : list.items()) {
        const QString name = entry[key].toString();
        if (QStringList{model, model + ":latest"}.contains(name, Qt::CaseInsensitive))
            return entry;
    }
    return {};
}

Task<qint64> loadedContext(Endpoint endpoint, QString key, Cancel cancel)
{
    const QString name = endpoint.model.name;
    if (endpoint.provider.dialect == Dialect::LmStudio) {
        const Json listed = co_await ask(endpoint, key, "../api/v0/models", cancel);
        co_return entryNamed(listed["data"], "id", name)["loaded_context_length"].toInteger();
    }
    Json running = co_await ask(endpoint, key, "../api/ps", cancel);
    if (!running.isAbsent() && entryNamed(running["models"], "name", name).isAbsent()) {
        co_await ask(endpoint, key, "../api/generate", cancel,
                     {{"model", name}}); // without a prompt it only loads
        running = co_await ask(endpoint, key, "../api/ps", cancel);
    }
    co_return entryNamed(running["models"], "name", name)["context_length"].toInteger();
}

void learnOfClaude(ModelFacts &facts, const QString &name, const Json &listed)
{
    const bool isOld = isOlderClaude(name);
    const qint64 usualOutput = name.contains("claude-3") ? 8192 : isOld ? 32'000 : 64'000;
    facts.maxOutputTokens =
        listed["max_tokens"].toInteger() > 0 ? listed["max_tokens"].toInteger() : usualOutput;
    if (const qint64 context = listed["max_input_tokens"].toInteger(); context > 0 && !facts.contextTokens)
        facts.contextTokens = context;

    const Json can = listed["capabilities"];
    const Json thinking = can["thinking"]["types"];
    facts.thinks = can.isObject() ? thinking["adaptive"]["supported"].toBool() : !isOld;
    facts.thinkingBudget = !facts.thinks;
    if (!can.isObject() || facts.thinkingBudget || facts.efforts)
        return;
    facts.efforts = allEfforts();
    facts.efforts->removeIf([&](const QString &effort) {
        return !(effort == "none" ? thinking["disabled"] : can["effort"][effort])["supported"].toBool();
    });
}

bool cutsSilently(const Endpoint &endpoint)
{
    return endpoint.provider.dialect == Dialect::Ollama || endpoint.provider.dialect == Dialect::LmStudio;
}

} // namespace

Task<Endpoint> withServersFacts(Endpoint endpoint, QString key, Cancel cancel)
{
    const QString name = endpoint.model.name;
    if (cutsSilently(endpoint)) {
        if (const qint64 context = co_await loadedContext(endpoint, key, cancel); context > 0)
            endpoint.facts.contextTokens = context;
    } else if (endpoint.provider.protocol == Protocol::AnthropicMessages && name.contains("claude") &&
               !endpoint.facts.maxOutputTokens) {
        const Json listed = co_await ask(endpoint, key, "models?limit=1000", cancel);
        learnOfClaude(endpoint.facts, name, entryNamed(listed["data"], "id", name));
    }
    endpoint.model.effort = endpoint.facts.effortFor(endpoint.model.effort);
    co_return endpoint;
}

std::optional<qint64> silentLimitOf(const Endpoint &endpoint)
{
    const std::optional<qint64> context = endpoint.facts.contextTokens;
    if (!context || !cutsSilently(endpoint))
        return std::nullopt;
    return *context - std::max(roomForReply, *context / 10);
}

} // namespace paddock
