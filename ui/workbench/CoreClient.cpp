#include "ui/workbench/CoreClient.h"

#include <QCoreApplication>
#include <QThread>
#include <QTimer>

namespace paddock {

namespace {

constexpr std::chrono::seconds shutdownPatience{5};

} // namespace

// All but `thread` belongs to core's thread.
struct CoreClient::Private {
    QThread thread;
    QObject doorbell;
    std::unique_ptr<Engine> engine;
    QList<std::shared_ptr<void>> attended;
    TaskScope jobs; // cancelled once shutting down
};

CoreClient::CoreClient(Paths paths) : m_paths(std::move(paths)), d(std::make_unique<Private>())
{
    d->thread.setObjectName("paddock-core");
    d->doorbell.moveToThread(&d->thread);
    d->thread.start();
}

Result<std::unique_ptr<CoreClient>> CoreClient::start(const Paths &paths)
{
    std::unique_ptr<CoreClient> client(new CoreClient(paths));
    Result<> opened;
    // No window exists yet, so there is nothing to stall.
    QMetaObject::invokeMethod(
        &client->d->doorbell, [&] { opened = client->openEngine(); }, Qt::BlockingQueuedConnection);
    if (!opened)
        return fail(opened.error());
    return client;
}

CoreClient::~CoreClient()
{
    QMetaObject::invokeMethod(
        &d->doorbell, [this] { std::ignore = closeEngine(); }, Qt::QueuedConnection); // it ends the thread
    d->thread.wait();
}

Result<> CoreClient::openEngine()
{
    auto opened = Engine::open(m_paths);
    if (!opened)
        return fail(opened.error());
    d->engine = std::move(*opened);
    d->engine->notifier().isAttended = true;
    return success();
}

const Notifier *CoreClient::notifier() const
{
    return &d->engine->notifier();
}

void CoreClient::attend(const QStringList &threads, qint64 after)
{
    post([=, this](Engine &engine) {
        QList<std::shared_ptr<void>> next{engine.notifier().subscribe(threads.value(0), after)};
        for (const QString &thread : threads)
            next.append(engine.pin(thread));
        d->attended = next;
        return Task<>();
    });
}

Task<> CoreClient::closeEngine()
{
    d->jobs.cancel();
    d->attended.clear();
    if (d->engine)
        co_await d->engine->shutDown();
    const Deferred<bool> ended;
    d->jobs.whenIdle([ended] { ended.resolve(true); });
    QTimer::singleShot(shutdownPatience, &d->doorbell, [ended] { ended.resolve(false); });
    co_await ended;
    d->engine.reset();
    d->thread.quit();
}

void CoreClient::post(std::function<Task<>(Engine &)> job)
{
    QMetaObject::invokeMethod(
        &d->doorbell,
        [this, job = std::move(job)] {
            if (!d->jobs.cancellation().stop_requested())
                d->jobs.spawn(job(*d->engine));
        },
        Qt::QueuedConnection);
}

void CoreClient::onGuiThread(std::function<void()> function)
{
    if (QCoreApplication *application = QCoreApplication::instance())
        QMetaObject::invokeMethod(application, std::move(function), Qt::QueuedConnection);
}

} // namespace paddock
