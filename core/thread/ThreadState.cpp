#include "core/thread/ThreadState.h"

#include "core/config/Catalog.h"
#include "core/config/Grants.h"
#include "core/thread/Folders.h"

#include <QFileInfo>

namespace paddock {

ThreadState::ThreadState(const Paths &paths, Journal &journal, Notifier &notifier, Scheduler &scheduler,
                         TaskScope &tasks, Thread thread, Config config)
    : m_paths(paths),
      m_journal(journal),
      m_notifier(notifier),
      m_scheduler(scheduler),
      m_tasks(tasks),
      m_log(journal, notifier, std::move(thread)),
      m_config(std::move(config)),
      m_settings(m_log.thread().settings)
{
    connect(&m_log, &ThreadLog::refreshed, this, &ThreadState::updateSettings);
    connect(&m_log, &ThreadLog::added, this, [this](const Event &event) {
        if (const auto &group = timeline().attemptGroup();
            group && this->thread().status == ThreadStatus::Running && !event.is<event::End>())
            m_scheduler.noteSpent(group->id, id(), timeline().runTotals());
    });
}

void ThreadState::updateSettings()
{
    Settings settings = thread().settings;
    readJson(m_stepSettings, settings);
    settings.model = changedChoice(m_config, thread().settings.model, m_stepSettings.value("model"));
    if (settings != m_settings)
        m_settings = settings;
}

Result<> ThreadState::record(const Event &event, const Exchange *exchange)
{
    // Ids, hashes, Base64 and the like are left alone: a short secret could occur in one by chance.
    static const QSet<QString> structural{
        "id",      "key",    "parentKey", "call",   "parent",  "root",   "interrupt", "kind",    "decision",
        "outcome", "finish", "cause",     "reason", "sandbox", "images", "provider",  "threads", "group"};
    // The workspace's secrets are blanked on their way to the model. What comes from the model stays as it
    // is: calls run from the journal's copy, and a value in one is not news to it.
    const bool goesToModel = event.is<event::Prompt>() || event.is<event::ToolResult>() ||
                             event.is<event::Notice>() || event.is<event::Answer>() ||
                             event.is<event::End>() || event.is<event::Checked>();
    const Secrets all = goesToModel ? screen().secrets() : m_secrets;
    Event clean = event;
    for (const QString &key : all.isEmpty() ? QStringList() : event.data.keys()) {
        if (!structural.contains(key))
            clean.data[key] = (key == "input" ? m_secrets : all).scrub(event.data[key]);
    }
    if (!exchange)
        return succeeded(m_log.append(clean, nullptr));

    // A tool's description may quote context, which the model may see but the disk may not.
    constexpr int minimumContextLength = 4;
    Secrets unstored = m_secrets;
    for (const QJsonValue value : context())
        unstored.add(value.toString(), minimumContextLength);
    const Exchange cleanExchange{unstored.scrub(exchange->request), m_secrets.scrub(exchange->response)};
    return succeeded(m_log.append(clean, &cleanExchange));
}

void ThreadState::note(const Event &event)
{
    if (const Result<> stored = record(event); !stored && thread().status != ThreadStatus::Running)
        warn(stored.error().message);
}

void ThreadState::show(Activity activity) const
{
    for (QString *text : {&activity.text, &activity.path})
        *text = text->isEmpty() ? QString() : screen().secrets().scrub(*text);
    emit m_notifier.activityChanged(id(), activity);
}

Result<> ThreadState::changeSettings(const QJsonObject &given)
{
    const QJsonObject options = m_config.withOutsideAgentAsModel(given);
    if (auto fresh = m_log.refresh(); !fresh)
        return fresh;
    const Settings before = thread().settings;
    Settings changed = before;
    readJson(options, changed);
    for (const QString &rule : changed.allow + changed.deny) {
        if (auto valid = checkRule(rule); !valid)
            return valid;
    }
    if (changed.workspace != before.workspace) {
        if (auto moved = adoptWorkspace(changed, m_paths); !moved)
            return moved;
    }
    const bool sameFiles =
        changed.configFile == before.configFile && projectFolder(changed) == projectFolder(before);
    auto loaded = sameFiles ? m_config : loadConfigFor(changed, m_paths);
    if (!loaded)
        return fail(loaded.error());
    changed.model = changedChoice(*loaded, before.model, options["model"]);
    if (changed.model != before.model) {
        if (const auto endpoint = endpointFor(*loaded, changed.model); !endpoint)
            return fail(endpoint.error());
    }

    auto saved = changed == before ? success() : m_log.saveSettings(changed);
    if (saved && !sameFiles)
        m_config = std::move(*loaded);
    updateSettings();
    const bool runsElsewhere = !m_log.isHeld() && thread().status == ThreadStatus::Running;
    return saved && runsElsewhere ? m_log.postMail({}) : saved;
}

Result<> ThreadState::remember(QJsonObject options)
{
    if (const Settings &own = thread().settings; own.workspace.isEmpty() || !own.scope.isEmpty())
        return fail("Only a folder of yours is a project that remembers, and this thread works in none.",
                    Error::Kind::Usage);
    // Whole, and without its password.
    if (m_config.withOutsideAgentAsModel(options).contains("model"))
        options["model"] = toJson(thread().settings.model);
    return rememberGrants(m_paths, projectFolder(settings()), options).map([this] {
        emit m_notifier.sandboxChanged(id());
    });
}

Totals ThreadState::spent() const
{
    if (helped)
        return helped->spent();
    Totals totals = timeline().runTotals();
    for (const auto &[key, more] : spentByHelpers.asKeyValueRange()) {
        if (const Call *call = timeline().call(key); call && !call->result)
            totals.add(more);
    }
    if (const auto &group = timeline().attemptGroup())
        totals.add(m_scheduler.spentByOthers(group->id, id()));
    return totals;
}

Result<> ThreadState::reloadConfig()
{
    return loadConfigFor(settings(), m_paths).map([this](Config loaded) { m_config = std::move(loaded); });
}

Result<> ThreadState::checkConfig()
{
    const QString file = settings().configFile;
    if (file.isEmpty() || config().files().contains(QFileInfo(file).absoluteFilePath()))
        return {};
    return reloadConfig().map_error([this](Error error) {
        error.message +=
            QString(" This thread was given that file, and does not run without it. To replace or "
                    "drop it: `paddock resume %1` with --config FILE or --no-config.")
                .arg(id());
        return error;
    });
}

void ThreadState::setContext(const QString &key, const QJsonValue &value)
{
    m_context.insert(key, value);
    emit contextChanged();
}

QJsonObject ThreadState::context() const
{
    QJsonObject merged = m_context;
    for (auto entry = m_stepContext.constBegin(); entry != m_stepContext.constEnd(); ++entry)
        merged.insert(entry.key(), entry.value());
    return merged;
}

void ThreadState::overrideStep(const QJsonObject &settings, const QJsonObject &context)
{
    m_stepSettings = settings;
    m_stepContext = context;
    updateSettings();
    if (!context.isEmpty())
        emit contextChanged();
}

void ThreadState::queuePrompt(const event::Prompt &prompt)
{
    m_queue.append(prompt);
    announceQueue();
}

Result<> ThreadState::deliverQueuedPrompts()
{
    Result<> stored;
    for (const event::Prompt &prompt : takeQueuedPrompts())
        stored = stored.and_then([&] { return record(prompt); });
    return stored;
}

QList<event::Prompt> ThreadState::takeQueuedPrompts()
{
    QList<event::Prompt> taken = std::exchange(m_queue, {});
    if (!taken.isEmpty())
        announceQueue();
    return taken;
}

void ThreadState::announceQueue() const
{
    QStringList texts;
    for (const event::Prompt &prompt : m_queue)
        texts.append(prompt.text);
    emit m_notifier.queueChanged(id(), texts);
}

} // namespace paddock
