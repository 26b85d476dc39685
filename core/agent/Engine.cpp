#include "core/agent/Engine.h"

#include "core/agent/Session.h"
#include "core/agent/Workspace.h"
#include "core/journal/Mailbox.h"
#include "core/undo/Checkpoints.h"
#include "core/undo/FullDisk.h"
#include "sandbox/base/LazySync.h"
#include "sandbox/base/System.h"

#include <QDir>

namespace paddock {

namespace {

Result<QString> defaultWorkspace()
{
    QString here = QDir::current().canonicalPath();
    if (here == "/" || here == QDir::home().canonicalPath())
        return fail(
            QString(
                "An agent would get all of %1. Change to a project's folder, or name one with --workspace.")
                .arg(here),
            Error::Kind::Usage);
    return here;
}

} // namespace

struct Engine::Private {
    Paths paths;
    std::unique_ptr<Journal> journal;
    Mailbox mailbox{journal->database()};
    Doorbell commits{paths.database(), Doorbell::Reason::Commit};
    QHash<QString, std::shared_ptr<Session>> sessions;
    QHash<QString, qint64> followed; // the last event signalled
    QHash<QString, Deferred<bool>> closing;
    qint64 dataVersion = 0;
    bool attended = false;
};

Engine::Engine(const Paths &paths, std::unique_ptr<Journal> journal)
    : d(new Private{paths, std::move(journal)})
{
}

Engine::~Engine() = default;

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
    } else if (!given.workspace.isEmpty() || copy) {
        co_return fail("--scope gives a managed workspace, so it goes with neither --workspace nor --copy.",
                       Error::Kind::Usage);
    }

    const QString id = randomId();
    Thread thread{.id = id, .conversation = id};
    auto config = Config::load(d->paths, options.value("workspace").toString(), given.configFile);
    const auto added =
        config.and_then([&](const Config &loaded) { return loaded.settingsFor(options); })
            .and_then([&](const Settings &settings) {
                thread.settings = settings;
                return assignWorkspace(thread, d->paths, copy);
            })
            .and_then([&] {
                return withLazySync(d->journal->database(), [&] { return d->journal->addThread(thread); });
            });
    if (!added)
        co_return fail(added.error());

    const auto session = std::make_shared<Session>(*this, thread, std::move(*config));
    d->sessions.insert(id, session);
    if (const auto copied = copy ? co_await session->checkpoints().copyOrigin() : success(); !copied) {
        co_await closeSession(id);
        co_return fail(copied.error());
    }
    co_return thread;
}

Result<std::shared_ptr<Session>> Engine::session(const QString &thread)
{
    if (auto open = d->sessions.value(thread))
        return open;
    return d->journal->thread(thread).and_then([&](const Thread &found) -> Result<std::shared_ptr<Session>> {
        if (auto open = d->sessions.value(found.id))
            return open;
        auto config = loadConfigFor(found.settings, d->paths);
        if (!config) // see Session::checkConfig
            config = Config::load(d->paths, projectFolder(found.settings), {});
        if (!config)
            return fail(config.error());
        return d->sessions[found.id] = std::make_shared<Session>(*this, found, std::move(*config));
    });
}

QList<std::shared_ptr<Session>> Engine::openSessions() const
{
    return d->sessions.values();
}

Task<> Engine::closeSession(QString thread)
{
    const auto session = d->sessions.take(thread);
    if (d->closing.contains(thread))
        co_await d->closing.value(thread);
    if (!session)
        co_return;
    const Deferred<bool> closed = d->closing[thread];
    co_await session->close();
    // A draft that never got a prompt.
    if (const auto stored = d->journal->thread(thread);
        stored && stored->head == 0 && !d->sessions.contains(thread))
        d->journal->deleteThread(thread);
    d->closing.remove(thread);
    closed.resolve(true);
}

Task<> Engine::shutDown()
{
    while (!d->sessions.isEmpty() || !d->closing.isEmpty()) {
        std::vector<Task<>> closings;
        for (const QString &thread : d->sessions.keys() + d->closing.keys())
            closings.push_back(closeSession(thread));
        for (Task<> &closing : closings)
            co_await closing;
    }
    co_await sleepFor({}); // lets the coroutines that were just woken finish
}

Result<> Engine::renameThread(const QString &thread, const QString &title)
{
    if (title.trimmed().isEmpty())
        return fail("The title is empty.", Error::Kind::Usage);
    return d->journal->thread(thread)
        .and_then([&](const Thread &found) { return d->journal->rename(found.id, title); })
        .map([this] { emit threadsChanged(); });
}

Task<Result<>> Engine::deleteConversation(QString conversation)
{
    auto threads = d->journal->threads();
    if (!threads)
        co_return fail(threads.error());
    threads->removeIf([&](const Thread &thread) { return thread.conversation != conversation; });
    for (const Thread &thread : std::as_const(*threads))
        co_await closeSession(thread.id);

    const auto deleteIdle = [this](const Thread &thread) -> Result<> {
        if (thread.status == ThreadStatus::Running)
            return fail(QString("Another Paddock is running %1. Stop it there first.").arg(thread.id),
                        Error::Kind::Busy);
        return d->journal->deleteThread(thread.id);
    };
    const auto deleted = d->journal->database().transaction([&] {
        Result<> result;
        for (const Thread &thread : std::as_const(*threads))
            result = result.and_then([&] { return d->journal->thread(thread.id); }).and_then(deleteIdle);
        return result;
    });
    emit threadsChanged();
    co_return deleted;
}

void Engine::follow(const QString &thread, qint64 after)
{
    d->commits.listen([this] {
        // This number changes only when another connection commits.
        const qint64 version = d->journal->database().integer("PRAGMA data_version").value_or(0);
        if (std::exchange(d->dataVersion, version) == version)
            return;
        for (const QString &followed : d->followed.keys())
            catchUp(followed);
        emit threadsChanged();
    });
    d->followed[thread] = after;
    catchUp(thread);
}

void Engine::unfollow(const QString &thread)
{
    d->followed.remove(thread);
}

void Engine::catchUp(const QString &thread)
{
    if (!d->followed.contains(thread))
        return;
    const auto stored = d->journal->thread(thread);
    if (!stored || stored->head == d->followed[thread])
        return;
    QList<Event> added;
    const auto sameBranch = d->journal->walk(stored->head, d->followed[thread], Journal::Detail::Whole,
                                             [&](Event event) { added.append(std::move(event)); });
    if (sameBranch && !*sameBranch)
        publishHead(thread, stored->head);
    for (const Event &event : std::as_const(added))
        publish(thread, event);
}

void Engine::publish(const QString &thread, const Event &event)
{
    if (d->followed.contains(thread))
        d->followed[thread] = event.id;
    emit eventAdded(thread, event);
}

void Engine::publishHead(const QString &thread, qint64 head)
{
    if (d->followed.contains(thread))
        d->followed[thread] = head;
    emit headMoved(thread);
    emit threadsChanged();
}

Mailbox &Engine::mailbox()
{
    d->mailbox.listen([this] { emit mailArrived(); });
    return d->mailbox;
}

const Paths &Engine::paths() const
{
    return d->paths;
}

Journal &Engine::journal()
{
    return *d->journal;
}

void Engine::setAttended(bool attended)
{
    d->attended = attended;
}

bool Engine::isAttended() const
{
    return d->attended;
}

} // namespace paddock
