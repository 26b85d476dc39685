#pragma once

#include "core/config/Config.h"

#include <QUrl>

namespace paddock {

enum class Protocol { ChatCompletions, AnthropicMessages, OpenAiResponses, Recorded };
constexpr auto enumNames(Protocol)
{
    return std::array{"openai", "anthropic", "openai-responses", "recorded"};
}

// Servers whose requests differ from the common form of their protocol.
enum class Dialect { Common, OpenAi, OpenRouter, Gemini, Mistral, DeepSeek, Ollama, LmStudio };
constexpr auto enumNames(Dialect)
{
    return std::array{"common",  "openai",   "openrouter", "gemini",
                      "mistral", "deepseek", "ollama",     "lmstudio"};
}

// A preset, or an entry of the configuration's `providers`.
struct Provider {
    QString name;
    QString title;
    Protocol protocol = Protocol::ChatCompletions;
    Dialect dialect = Dialect::Common;
    QString baseUrl;
    QString keyVariable;
    int retries = 6;
    double stallSeconds = 300;
    bool isMetered = true; // it runs models, which have a context and a cost

    bool operator==(const Provider &) const = default;
    PADDOCK_FIELDS(name, title, protocol, dialect, baseUrl, keyVariable, retries, stallSeconds)
};

// US dollars per million tokens.
struct Price {
    std::optional<double> input;
    std::optional<double> output;
    std::optional<double> cacheRead; // both are `input` when absent
    std::optional<double> cacheWrite;

    bool operator==(const Price &) const = default;
    PADDOCK_FIELDS(input, output, cacheRead, cacheWrite)
};

// What is known of a model. Absent means unknown.
struct ModelFacts {
    std::optional<qint64> contextTokens;
    std::optional<qint64> maxOutputTokens;
    bool images = true;
    bool thinkingBudget = false; // an Anthropic model that takes a token budget instead of an effort
    bool thinks = false;         // an Anthropic model that thinks unless it is told not to
    std::optional<QStringList> efforts;
    Price price;
    std::optional<qint64> longContextTokens; // a request of more tokens has the other price
    Price longContextPrice;

    std::optional<double> costOf(qint64 input, qint64 output, qint64 cacheRead, qint64 cacheWrite) const;

    // The one that the model takes and that is nearest to this; empty when it takes none.
    QString effortFor(const QString &wanted) const;
    bool operator==(const ModelFacts &) const = default;
    PADDOCK_FIELDS(contextTokens, maxOutputTokens, images, thinkingBudget, thinks, efforts, price,
                   longContextTokens, longContextPrice)
};

// Where a choice of model leads. The provider has the choice's address and key variable.
struct Endpoint {
    Provider provider;
    ModelChoice model;
    ModelFacts facts;
    bool needsKey = false;

    QUrl url(const QString &path = {}) const;
    // The base URL without what may be secret in it.
    QString address() const;

    bool operator==(const Endpoint &) const = default;
};

// One from before version 5.
bool isOlderClaude(const QString &model);

// From the least to the most.
QStringList allEfforts();

// The presets, then the user's own providers.
QList<Provider> providers(const Config &config);
ModelFacts modelFacts(const Config &config, const QString &model);
// The choice needs no model name, so that a server can be asked for its list.
Result<Endpoint> endpointFor(const Config &config, const ModelChoice &choice);
// The choice with these keys replaced. An address does not follow it to a preset, nor a key to another host.
ModelChoice changedChoice(const Config &config, const ModelChoice &before, const QJsonValue &changes);
// Whether a run can start with it. An unknown provider or a bad address is Error::Kind::Usage.
Result<> checkModelChoice(const ModelChoice &choice, const Config &config);

} // namespace paddock
