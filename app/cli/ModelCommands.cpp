#include "app/cli/Command.h"
#include "app/cli/Output.h"
#include "app/cli/Terminal.h"
#include "core/agents/outside/Offer.h"
#include "core/engine/Session.h"
#include "core/net/Http.h"
#include "core/providers/Keys.h"
#include "core/providers/ServerCheck.h"
#include "core/thread/Folders.h"

#include <unistd.h>

namespace paddock::cli {

namespace {

void printModel(const ListedModel &model, const Config &config, bool json)
{
    ModelFacts facts = modelFacts(config, model.name);
    if (model.contextTokens)
        facts.contextTokens = model.contextTokens;
    if (json) {
        printJson({{"type", "model"},
                   {"name", model.name},
                   {"contextTokens", toJsonValue(facts.contextTokens)},
                   {"price", toJson(facts.price)}});
        return;
    }
    const QString context = facts.contextTokens ? QString::number(*facts.contextTokens) : "unknown";
    const QString price =
        facts.price.input && facts.price.output
            ? QString("$%1 in, $%2 out per million tokens").arg(*facts.price.input).arg(*facts.price.output)
            : "price unknown";
    printLine(model.name.leftJustified(40) + "  context " + context.leftJustified(9) + price);
}

Task<Result<int>> showOffer(Paths paths, ModelChoice choice, bool json, Cancel cancel)
{
    const Result<AgentOffer> offer = co_await askForOffer(
        paths, {.workspace = defaultWorkspace().value_or(QString()), .model = choice}, cancel);
    if (const auto ready = offer.and_then(std::bind_front(readinessOf, choice)); !ready)
        co_return fail(ready.error());
    for (const AgentOffer::Model &model : offer->models) {
        if (json)
            printJson({{"type", "model"}, {"name", model.name}, {"efforts", toJsonValue(model.efforts)}});
        else
            printLine(model.name.leftJustified(24) + "  " + model.efforts.join(' '));
    }
    for (const AgentOffer::Command &command : offer->commands) {
        if (json)
            printJson({{"type", "command"}, {"name", command.name}, {"description", command.description}});
        else
            printLine(('/' + command.name).leftJustified(24) + "  " +
                      command.description.simplified().left(80));
    }
    co_return Finished;
}

Task<Result<int>> showModels(Engine &engine, Arguments arguments, Cancel cancel)
{
    const Result<Config> config = Config::load(engine.paths(), {}, {});
    if (!config)
        co_return fail(config.error());
    const auto endpoint =
        settingsOptions(arguments)
            .and_then([&](const QJsonObject &options) { return config->settingsFor(options); })
            .and_then([&](const Settings &settings) { return endpointFor(*config, settings.model); });
    if (!endpoint)
        co_return fail(endpoint.error());

    if (outsideAgentOf(endpoint->model))
        co_return co_await showOffer(engine.paths(), endpoint->model, arguments.has("--json"), cancel);
    if (!arguments.has("--test")) {
        const auto models = co_await listModels(*endpoint, {}, cancel);
        if (!models)
            co_return fail(models.error());
        if (models->isEmpty())
            printWarning(endpoint->provider.title + " lists no models. Load or download one there first.");
        for (const ListedModel &model : *models)
            printModel(model, *config, arguments.has("--json"));
        co_return Finished;
    }
    if (const Result<> usable = checkModelChoice(endpoint->model, *config); !usable)
        co_return fail(usable.error());
    const Result<QString> verdict = co_await testConnection(*endpoint, {}, cancel);
    if (!verdict)
        co_return fail(verdict.error());
    if (arguments.has("--json"))
        printJson({{"type", "connection"}, {"message", *verdict}});
    else
        printLine(*verdict);
    co_return Finished;
}

// From standard input, never from an argument, which other users can see.
Task<QString> readKey(QString server, Cancel cancel)
{
    if (isatty(STDIN_FILENO))
        co_return (co_await readTerminalLine("API key for " + server + ": ", cancel, true))
            .value_or(QString());
    co_return (co_await readAllInput(cancel)).value_or(QString()).trimmed().section('\n', 0, 0);
}

Task<Result<int>> manageKey(Engine &engine, Arguments arguments, Cancel cancel)
{
    const QString server = arguments.value("SERVER");
    const ModelChoice choice =
        server.contains("://") ? ModelChoice{.baseUrl = server} : ModelChoice{.provider = server};
    const auto endpoint = Config::load(engine.paths(), {}, {}).and_then([&](const Config &config) {
        return endpointFor(config, choice);
    });
    if (!endpoint)
        co_return fail(endpoint.error());
    const QString origin = originOf(endpoint->url());

    const bool forgets = arguments.has("--forget");
    const QString key = forgets ? QString() : co_await readKey(origin, cancel);
    if (cancel.stop_requested())
        co_return cancelled();
    if (!forgets && key.isEmpty())
        co_return fail("No key was given. Type it when asked, or pipe it in.", Error::Kind::Usage);
    const Result<> changed =
        co_await (forgets ? forgetKey(endpoint->url(), cancel) : storeKey(endpoint->url(), key, cancel));
    if (!changed)
        co_return fail(changed.error());
    if (arguments.has("--json"))
        printJson({{"type", "key"}, {"server", origin}, {"stored", !forgets}});
    else
        printLine(QString(forgets ? "The keyring no longer has a key for %1."
                                  : "Stored the key for %1 in the keyring.")
                      .arg(origin));
    if (!keyFromEnvironment(*endpoint).isEmpty())
        printWarning(endpoint->provider.keyVariable + " is set, and comes before the keyring.");
    co_return Finished;
}

Task<Result<int>> compactThread(Engine &engine, Arguments arguments, Cancel cancel)
{
    const auto session = engine.session(arguments.value("THREAD"));
    if (!session)
        co_return fail(session.error());
    const QObject printer;
    QObject::connect(
        &engine.notifier(), &Notifier::eventAdded, &printer, [&](const QString &, const Event &event) {
            if (!event.is<event::Compaction>())
                return;
            const auto done = event.as<event::Compaction>();
            if (arguments.has("--json"))
                printJson(jsonLine(event));
            else
                printLine(done.summary + QString("\n\nThe context went from about %1 to %2 tokens.")
                                             .arg(done.tokensBefore)
                                             .arg(done.tokensAfter));
        });
    const std::stop_callback onCancel(cancel, [&] { (*session)->tasks.spawn((*session)->cancel()); });
    co_return (co_await (*session)->compact()).map([] { return int(Finished); });
}

} // namespace

QList<Command> modelCommands()
{
    const Parameter test{"--test", {}, "Instead, have the model call a tool"};
    return {{"models", "List a server's models, with their context sizes and prices",
             modelParameters() << test
                               << Parameter{"--agent", "NAME",
                                            "Instead, list the models and commands of claude-code or codex"},
             showModels},
            {"key",
             "Store an API key from standard input in the system keyring",
             {{"SERVER", {}, "A provider's name, or a base URL", {}, true},
              {"--forget", {}, "Remove the key instead"}},
             manageKey},
            {"compact",
             "Replace a thread's older history with a summary, for its model",
             {threadParameter()},
             compactThread}};
}

} // namespace paddock::cli
