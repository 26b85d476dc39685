#include "ui/settings/Store.h"

#include "core/config/ConfigFile.h"
#include "core/engine/Session.h"
#include "core/tools/ToolNames.h"
#include "ui/workbench/Workbench.h"

namespace paddock {

namespace {

Result<> checkUserValues(const Paths &paths, const QJsonObject &values)
{
    return Config::fromValues(paths.configFile(), values).and_then(checkToolsOf);
}

Result<> storeSetting(Engine &engine, const QString &key, const QJsonValue &value)
{
    const Paths &paths = engine.paths();
    const auto before = readUserConfig(paths);
    if (!before)
        return fail(before.error());
    const QJsonObject after = withValueAt(*before, key, value);
    // A file with several faults must be mendable one at a time.
    if (auto checked = checkUserValues(paths, after); !checked && checkUserValues(paths, *before))
        return checked;
    const QString section = key.section('.', 0, 0);
    return changeUserConfig(paths, {{section, after.contains(section) ? after[section] : QJsonValue()}})
        .map([&] { reloadOpenSessions(engine); });
}

} // namespace

QJsonValue valueAt(const QJsonObject &values, const QString &key)
{
    const QJsonValue first = values[key.section('.', 0, 0)];
    return key.contains('.') ? valueAt(first.toObject(), key.section('.', 1)) : first;
}

QJsonObject withValueAt(QJsonObject values, const QString &key, const QJsonValue &value)
{
    const QString first = key.section('.', 0, 0);
    if (first == key) {
        values.insert(key, value);
        return values;
    }
    const QJsonObject inner = withValueAt(values.value(first).toObject(), key.section('.', 1), value);
    values.insert(first, inner.isEmpty() ? QJsonValue(QJsonValue::Undefined) : inner);
    return values;
}

void saveUserSetting(Workbench &workbench, const QString &key, const QJsonValue &value, QObject *context,
                     std::function<void(const Result<> &)> done)
{
    workbench.core().inEngine([key, value](Engine &engine) { return storeSetting(engine, key, value); },
                              &workbench,
                              [&workbench, key, context = QPointer(context), done](Result<> saved) {
                                  if (saved)
                                      refreshDraft(workbench, {key.section('.', 0, 0)});
                                  else
                                      saved.error().message.remove(workbench.paths().configFile() + ": ");
                                  if (context)
                                      done(saved);
                                  else if (!saved)
                                      workbench.showError(saved.error());
                              });
}

void refreshDraft(Workbench &workbench, const QStringList &keys)
{
    if (!workbench.hasThread() || !workbench.events().isEmpty())
        return;
    workbench.inSession([keys](Session &session) {
        QString agent = session.state.settings().agent;
        if (keys.contains("agent") || !session.state.config().agentNames().contains(agent))
            agent = session.state.config().section("agent").toString();
        return adoptDefaults(session, agent, keys);
    });
}

void reloadOpenSessions(Engine &engine)
{
    for (const auto &session : engine.openSessions()) {
        if (const auto reloaded = session->state.reloadConfig(); !reloaded)
            emit engine.notifier().warned(session->state.id(), reloaded.error().message);
    }
}

Result<> adoptDefaults(Session &session, const QString &agent, QStringList keys)
{
    const Config &config = session.state.config();
    if (agent != session.state.settings().agent || keys.contains("agents"))
        keys << config.agent(session.state.settings().agent).keys() << config.agent(agent).keys() << "agent";
    const auto fresh = config.settingsFor({{"agent", agent}, {"defaults", QJsonObject{{"network", "ask"}}}});
    if (!fresh)
        return fail(fresh.error());
    QJsonObject options = toJson(*fresh);
    for (const QString &key : options.keys()) {
        if (!keys.contains(key) || key == "allow" || key == "deny") // the thread's rules are its own
            options.remove(key);
    }
    return session.state.changeSettings(options);
}

} // namespace paddock
