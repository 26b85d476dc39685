#include "core/agent/Engine.h"
#include "core/agent/SessionPrivate.h"
#include "core/agent/Workspace.h"
#include "core/policy/Policy.h"
#include "core/providers/Catalog.h"

#include <QFileInfo>

namespace paddock {

Session::Private::Private(Session &session, Engine &engine, Thread thread, Config config)
    : session(session),
      engine(engine),
      log(engine, std::move(thread),
          {.added =
               [this](const Event &event) {
                   leftovers.add(event, log.timeline());
                   model->add(event);
               },
           .cleared =
               [this] {
                   leftovers = {};
                   model->clear();
               },
           .failed =
               [this](const Error &error) {
                   if (run)
                       run->failWith(error);
               }}),
      config(std::move(config)),
      settings(log.thread().settings),
      interrupts(session),
      heldChanges(session, interrupts),
      calls(session, interrupts)
{
    QObject::connect(&engine, &Engine::mailArrived, &connections, [this] { readMail(); });
}

void Session::Private::updateSettings()
{
    settings = log.thread().settings;
    readJson(stepSettings, settings);
    settings.model = changedChoice(config, log.thread().settings.model, stepSettings.value("model"));
}

Session::Session(Engine &engine, Thread thread, Config config)
    : d(std::make_unique<Private>(*this, engine, std::move(thread), std::move(config)))
{
    d->hooks.emplace(*this);
    d->toolbox.emplace(*this);
    d->sandbox.emplace(*this);
    d->checkpoints.emplace(*this);
    d->model.emplace(*this);
}

Session::~Session() = default;

Result<Session::Hold> Session::hold()
{
    auto held = d->log.hold(shared_from_this());
    d->updateSettings();
    return held;
}

Result<Event> Session::record(const Event &event, const Exchange *exchange)
{
    // Ids, hashes, Base64 and the like are left alone: a short secret could occur in one by chance.
    static const QSet<QString> structural{"id",        "key",     "parentKey", "call",    "parent", "root",
                                          "interrupt", "kind",    "decision",  "outcome", "finish", "cause",
                                          "reason",    "sandbox", "images",    "provider"};
    // The workspace's secrets are blanked on their way to the model. What comes from the model stays as it
    // is: calls run from the journal's copy, and a value in one is not news to it.
    const bool goesToModel = event.is<event::Prompt>() || event.is<event::ToolResult>() ||
                             event.is<event::Notice>() || event.is<event::Answer>() || event.is<event::End>();
    const Secrets all = goesToModel ? d->finder.screen().secrets() : d->secrets;
    Event clean = event;
    for (const QString &key : all.isEmpty() ? QStringList() : event.data.keys()) {
        if (!structural.contains(key))
            clean.data[key] = (key == "input" ? d->secrets : all).scrub(event.data[key]);
    }
    if (!exchange)
        return d->log.append(clean, nullptr);

    // A tool's description may quote context, which the model may see but the disk may not.
    constexpr int minimumContextLength = 4;
    Secrets unstored = d->secrets;
    for (const QJsonValue value : context())
        unstored.add(value.toString(), minimumContextLength);
    const Exchange cleanExchange{unstored.scrub(exchange->request), d->secrets.scrub(exchange->response)};
    return d->log.append(clean, &cleanExchange);
}

Result<> Session::moveHead(qint64 event)
{
    if (d->run)
        return fail("The thread is running. Stop it first.", Error::Kind::Busy);
    return d->log.moveHead(event);
}

Result<> Session::changeSettings(const QJsonObject &options)
{
    if (auto fresh = d->log.refresh(); !fresh)
        return fresh;
    const Settings before = thread().settings;
    Settings changed = before;
    readJson(options, changed);
    for (const QString &rule : changed.allow + changed.deny) {
        if (auto valid = checkRule(rule); !valid)
            return valid;
    }
    if (changed.workspace != before.workspace) {
        if (auto moved = adoptWorkspace(changed, d->engine.paths()); !moved)
            return moved;
    }
    const bool sameFiles =
        changed.configFile == before.configFile && projectFolder(changed) == projectFolder(before);
    auto loaded = sameFiles ? d->config : loadConfigFor(changed, d->engine.paths());
    if (!loaded)
        return fail(loaded.error());
    changed.model = changedChoice(*loaded, before.model, options["model"]);
    if (changed.model != before.model) {
        if (const auto endpoint = endpointFor(*loaded, changed.model); !endpoint)
            return fail(endpoint.error());
    }

    auto saved = changed == before ? success() : d->log.saveSettings(changed);
    if (saved && !sameFiles)
        d->config = std::move(*loaded);
    d->updateSettings();
    if (saved && !d->run && thread().status == ThreadStatus::Running)
        d->log.postMail({});
    return saved;
}

Result<> Session::reloadConfig()
{
    return loadConfigFor(settings(), d->engine.paths()).map([this](Config loaded) {
        d->config = std::move(loaded);
    });
}

Result<> Session::checkConfig()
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

void Session::setContext(const QString &key, const QString &value)
{
    d->context[key] = value;
    if (d->run)
        d->toolbox->checkContext(); // registers a secret; each run checks the values before it starts
}

QJsonObject Session::context() const
{
    QJsonObject merged = d->context;
    for (auto entry = d->stepContext.constBegin(); entry != d->stepContext.constEnd(); ++entry)
        merged.insert(entry.key(), entry.value());
    return merged;
}

void Session::overrideStep(const QJsonObject &settings, const QJsonObject &context)
{
    d->stepSettings = settings;
    d->stepContext = context;
    d->updateSettings();
    if (!context.isEmpty())
        d->toolbox->checkContext();
}

QList<event::Prompt> Session::takeQueuedPrompts()
{
    QList<event::Prompt> taken = std::exchange(d->queue, {});
    if (!taken.isEmpty())
        d->announceQueue();
    return taken;
}

void Session::Private::announceQueue()
{
    QStringList texts;
    for (const event::Prompt &prompt : std::as_const(queue))
        texts.append(prompt.text);
    emit engine.queueChanged(session.id(), texts);
}

Task<std::optional<event::Answer>> Session::ask(event::Interrupt interrupt, Cancel cancel)
{
    return d->interrupts.ask(std::move(interrupt), std::move(cancel));
}

bool Session::isRunning() const
{
    return d->run != nullptr;
}

QList<event::Prompt> Session::queuedPrompts() const
{
    return d->queue;
}

QString Session::runningCall() const
{
    return d->calls.runningCall();
}

const QString &Session::id() const
{
    return thread().id;
}

const Thread &Session::thread() const
{
    return d->log.thread();
}

const Timeline &Session::timeline() const
{
    return d->log.timeline();
}

const Settings &Session::settings() const
{
    return d->settings;
}

const Config &Session::config() const
{
    return d->config;
}

Secrets &Session::secrets()
{
    return d->secrets;
}

secrets::Finder &Session::secretFinder()
{
    return d->finder;
}

Engine &Session::engine() const
{
    return d->engine;
}

SandboxHost &Session::sandbox()
{
    return *d->sandbox;
}

Checkpoints &Session::checkpoints()
{
    return *d->checkpoints;
}

HeldChanges &Session::heldChanges()
{
    return d->heldChanges;
}

Toolbox &Session::toolbox()
{
    return *d->toolbox;
}

Hooks &Session::hooks()
{
    return *d->hooks;
}

ModelLink &Session::model()
{
    return *d->model;
}

} // namespace paddock
