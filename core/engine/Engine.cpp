#include "core/engine/Engine.h"

#include "base/LazySync.h"
#include "base/Log.h"
#include "base/System.h"
#include "core/agents/ChosenAgent.h"
#include "core/engine/Helper.h"
#include "core/engine/Session.h"
#include "core/thread/Folders.h"
#include "core/workspace/FullDisk.h"

#include <QDir>

namespace paddock {

Engine::Engine(const Paths &paths, std::unique_ptr<Journal> journal)
    : m_paths(paths), m_journal(std::move(journal)), m_notifier(*m_journal, paths.database())
{
    QObject::connect(&m_notifier, &Notifier::eventAdded, [this](const QString &thread, const Event &event) {
        if (event.is<event::Checked>() && event.data["ok"].toBool() &&
            !event.as<event::Checked>().mayBeWeakened())
            stopRivalsOf(thread);
    });
}

void Engine::stopRivalsOf(const QString &thread)
{
    const auto winner = m_sessions.value(thread);
    const auto group = winner ? winner->state.timeline().attemptGroup() : Omittable<AttemptGroup>();
    if (!group || !group->stopsAtFirstPass)
        return;
    for (const auto &rival : m_sessions.values()) {
        const Timeline &timeline = rival->state.timeline();
        const bool hasPassed = timeline.verdict() && timeline.verdict()->ok;
        if (!hasPassed && timeline.attemptGroup() && timeline.attemptGroup()->id == group->id)
            rival->tasks.spawn(rival->cancel());
    }
}

std::shared_ptr<Session> Engine::addSession(const Thread &thread, Config config)
{
    qCInfo(logEngine).noquote() << thread.id << "opened by Paddock" << PADDOCK_VERSION;
    // A client may use it after it has closed, and so start more tasks.
    return m_sessions[thread.id] = {
               new Session(m_paths, *m_journal, m_notifier, m_scheduler, thread, std::move(config),
                           m_agents.value(thread.settings.agent, makeChosenAgent),
                           std::bind_front(runHelper, this)),
               [](Session *session) { session->tasks.whenIdle([session] { delete session; }); }};
}

Result<std::unique_ptr<Engine>> Engine::open(const Paths &paths)
{
    undo::useReserveIfFull(paths);
    return Journal::open(paths.database()).map([&](std::unique_ptr<Journal> journal) {
        return std::unique_ptr<Engine>(new Engine(paths, std::move(journal)));
    });
}

Task<Result<Thread>> Engine::createThread(QJsonObject options)
{
    const bool copy = options.take("copy").toBool();
    const auto given = fromJson<Settings>(options);
    if (given.scope.isEmpty() && !given.actor.isEmpty())
        options["scope"] = "actor";
    if (options["scope"].toString().isEmpty()) {
        const auto folder = given.workspace.isEmpty() ? defaultWorkspace() : given.workspace;
        if (!folder)
            co_return fail(folder.error());
        const QFileInfo info(*folder);
        options["workspace"] = info.exists() ? info.canonicalFilePath() : info.absoluteFilePath();
        const QString spelling = QDir::cleanPath(given.workspace.isEmpty() ? qEnvironmentVariable("PWD")
                                                                           : info.absoluteFilePath());
        if (options.value("workspace") != spelling &&
            options.value("workspace") == QFileInfo(spelling).canonicalFilePath())
            options["alias"] = spelling;
    } else if (!given.workspace.isEmpty() || copy) {
        co_return fail("--scope gives a managed workspace, so it goes with neither --workspace nor --copy.",
                       Error::Kind::Usage);
    }

    const QString id = randomId();
    Thread thread{.id = id, .conversation = id};
    auto config = Config::load(m_paths, options.value("workspace").toString(), given.configFile);
    const auto added =
        config.and_then([&](const Config &loaded) { return loaded.settingsFor(options); })
            .and_then([&](const Settings &settings) {
                thread.settings = settings;
                return assignWorkspace(thread, m_paths, copy);
            })
            .and_then([&] {
                return withLazySync(m_journal->database(), [&] { return m_journal->addThread(thread); });
            });
    if (!added)
        co_return fail(added.error());

    const auto session = addSession(thread, std::move(*config));
    if (const auto copied = copy ? co_await session->workspace.sandbox.copyOrigin() : success(); !copied) {
        co_await closeSession(id);
        co_return fail(copied.error());
    }
    co_return thread;
}

Result<std::shared_ptr<Session>> Engine::session(const QString &thread)
{
    if (auto open = m_sessions.value(thread))
        return open;
    return m_journal->thread(thread).and_then([&](const Thread &found) -> Result<std::shared_ptr<Session>> {
        if (auto open = m_sessions.value(found.id))
            return open;
        auto config = loadConfigFor(found.settings, m_paths);
        if (!config) // see ThreadState::checkConfig
            config = Config::load(m_paths, projectFolder(found.settings), {});
        if (!config)
            return fail(config.error());
        return addSession(found, std::move(*config));
    });
}

std::shared_ptr<void> Engine::pin(const QString &thread)
{
    m_pins.append(thread);
    return {this, [thread](Engine *engine) {
                engine->m_pins.removeOne(thread);
                engine->closeIdleSessions();
            }};
}

bool Engine::isIdle(Session &session) const
{
    const Thread &thread = session.state.thread();
    if (m_pins.contains(thread.id) || session.isRunning() || session.state.helped)
        return false;
    // Nobody could go back to a draft, which is not listed, to end its shell. A fork is unlisted until it is
    // filled.
    if (thread.head == 0)
        return thread.parent.isEmpty();
    return !session.workspace.sandbox.isInUse() && !session.state.log().isHeld();
}

void Engine::closeIdleSessions()
{
    for (const QString &thread : m_sessions.keys())
        m_tasks.spawn(closeIfIdle(thread));
}

Task<> Engine::closeIfIdle(QString thread)
{
    if (const auto session = m_sessions.value(thread); session && isIdle(*session))
        co_await closeSession(thread);
}

Task<> Engine::closeSession(QString thread)
{
    const auto session = m_sessions.take(thread);
    if (m_closing.contains(thread))
        co_await m_closing.value(thread);
    if (!session)
        co_return;
    const Deferred<bool> closed = m_closing[thread];
    co_await session->close();
    if (const auto stored = m_journal->thread(thread);
        stored && stored->head == 0 && !m_sessions.contains(thread))
        logFailure(logJournal(), m_journal->deleteThread(thread));
    m_closing.remove(thread);
    closed.resolve(true);
}

Task<> Engine::shutDown()
{
    while (!m_sessions.isEmpty() || !m_closing.isEmpty()) {
        for (const QString &thread : m_sessions.keys() + m_closing.keys())
            m_tasks.spawn(closeSession(thread));
        co_await m_tasks.join();
    }
    co_await sleepFor({}); // lets the coroutines that were just woken finish
}

Result<> Engine::renameThread(const QString &thread, const QString &title)
{
    if (title.trimmed().isEmpty())
        return fail("The title is empty.", Error::Kind::Usage);
    return m_journal->thread(thread)
        .and_then([&](const Thread &found) { return m_journal->rename(found.id, title); })
        .map([this] { emit m_notifier.threadsChanged(); });
}

Task<Result<>> Engine::deleteConversation(QString conversation)
{
    auto threads = m_journal->threads();
    if (!threads)
        co_return fail(threads.error());
    threads->removeIf([&](const Thread &thread) { return thread.conversation != conversation; });
    for (const Thread &thread : std::as_const(*threads))
        co_await closeSession(thread.id);

    const auto deleteIdle = [this](const Thread &thread) -> Result<> {
        if (thread.status == ThreadStatus::Running)
            return fail(QString("Another Paddock is running %1. Stop it there first.").arg(thread.id),
                        Error::Kind::Busy);
        return m_journal->deleteThread(thread.id);
    };
    const auto deleted = m_journal->database().transaction([&] {
        Result<> result;
        for (const Thread &thread : std::as_const(*threads))
            result = result.and_then([&] { return m_journal->thread(thread.id); }).and_then(deleteIdle);
        return result;
    });
    emit m_notifier.threadsChanged();
    co_return deleted;
}

} // namespace paddock
