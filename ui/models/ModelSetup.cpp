#include "ui/models/ModelSetup.h"

#include "core/config/ConfigFile.h"
#include "core/config/Passwords.h"
#include "core/engine/Engine.h"
#include "core/providers/Keys.h"
#include "ui/settings/Store.h"

namespace paddock {

namespace {

QJsonObject configChanges(const QJsonObject &current, const ModelSetup &setup)
{
    QJsonObject choice = toJson(setup.choice);
    for (const QString &key : choice.keys()) {
        if (choice[key].isNull() || choice[key] == "")
            choice.remove(key);
    }
    // A password that the user wrote into the file stays there, unless another was typed.
    const QString written = current["model"]["baseUrl"].toString();
    if (choice.contains("baseUrl"))
        choice["baseUrl"] = withPasswordMasked(written) == setup.choice.baseUrl
                                ? written
                                : withPasswordMasked(setup.choice.baseUrl);
    QJsonObject changes{{"model", choice}};
    if (!setup.facts.isEmpty()) {
        QJsonObject models = current["models"].toObject();
        QJsonObject facts = models.value(setup.choice.name).toObject();
        for (const QString &key : setup.facts.keys())
            facts.insert(key,
                         setup.facts[key].isNull() ? QJsonValue(QJsonValue::Undefined) : setup.facts[key]);
        models[setup.choice.name] = facts;
        changes["models"] = models;
    }
    return changes;
}

} // namespace

Task<Result<SavedSetup>> saveModelSetup(Engine &engine, ModelSetup setup, Cancel cancel)
{
    const QString address = holdPassword(setup.choice.baseUrl, PasswordSource::Given);
    const auto endpoint = Config::load(engine.paths(), {}, {}).and_then([&](const Config &config) {
        return endpointFor(config, setup.choice);
    });
    if (!endpoint)
        co_return fail(endpoint.error());
    if (setup.key.isEmpty() && endpoint->needsKey && (co_await findKey(*endpoint, cancel)).isEmpty())
        co_return fail(QString("%1 needs an API key. Paste one above.").arg(endpoint->provider.title));

    QString warning;
    if (!setup.key.isEmpty()) {
        holdKeyInMemory(endpoint->url(), setup.key);
        if (const Result<> stored = co_await storeKey(endpoint->url(), setup.key, cancel); !stored)
            warning = "The key is kept only until Paddock quits. " + stored.error().message;
    }
    if (address != setup.choice.baseUrl) {
        if (const Result<> stored = co_await storePassword(address, knownPassword(address), cancel); !stored)
            warning = "The password is kept only until Paddock quits. " + stored.error().message;
    }
    if (cancel.stop_requested())
        co_return cancelled();
    const Result<> saved = readUserConfig(engine.paths()).and_then([&](const QJsonObject &current) {
        return changeUserConfig(engine.paths(), configChanges(current, setup));
    });
    if (saved)
        reloadOpenSessions(engine);
    co_return saved.and_then([&] { return Config::load(engine.paths(), {}, {}); })
        .map([&](const Config &config) { return SavedSetup{config, warning}; });
}

} // namespace paddock
