#include "ui/workbench/CoreClient.h"

#include <QCoreApplication>
#include <QDeadlineTimer>
#include <QThread>

namespace paddock {

namespace {

constexpr std::chrono::seconds shutdownPatience{5};

} // namespace

// All but `thread` belongs to core's thread.
struct CoreClient::Private {
    QThread thread;
    QObject doorbell;
    std::unique_ptr<Engine> engine;
    Alive alive; // null once shutting down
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
    QMetaObject::invokeMethod(&d->doorbell, [this] { closeEngine(); }, Qt::QueuedConnection);
    d->thread.wait();
}

Result<> CoreClient::openEngine()
{
    auto opened = Engine::open(m_paths);
    if (!opened)
        return fail(opened.error());
    d->engine = std::move(*opened);
    d->alive = std::make_shared<bool>();
    d->engine->setAttended(true);

    const auto relay = [this](auto from, auto to) { connect(d->engine.get(), from, this, to); };
    relay(&Engine::eventAdded, &CoreClient::eventAdded);
    relay(&Engine::headMoved, &CoreClient::headMoved);
    relay(&Engine::threadsChanged, &CoreClient::threadsChanged);
    relay(&Engine::queueChanged, &CoreClient::queueChanged);
    relay(&Engine::textStreamed, &CoreClient::textStreamed);
    relay(&Engine::outputStreamed, &CoreClient::outputStreamed);
    relay(&Engine::activityChanged, &CoreClient::activityChanged);
    relay(&Engine::sandboxChanged, &CoreClient::sandboxChanged);
    relay(&Engine::filesChanged, &CoreClient::filesChanged);
    relay(&Engine::warned, &CoreClient::warned);
    return success();
}

Task<> CoreClient::closeEngine()
{
    const std::weak_ptr<void> jobs = std::exchange(d->alive, {});
    if (d->engine)
        co_await d->engine->shutDown();
    const QDeadlineTimer deadline(shutdownPatience);
    while (!jobs.expired() && !deadline.hasExpired())
        co_await sleepFor(std::chrono::milliseconds(5));
    d->engine.reset();
    d->thread.quit();
}

void CoreClient::post(std::function<void(Engine &, Alive)> job)
{
    QMetaObject::invokeMethod(
        &d->doorbell,
        [this, job = std::move(job)] {
            if (d->alive)
                job(*d->engine, d->alive);
        },
        Qt::QueuedConnection);
}

CoreClient::Alive CoreClient::both(Alive first, Alive second)
{
    return std::make_shared<std::pair<Alive, Alive>>(std::move(first), std::move(second));
}

void CoreClient::onGuiThread(std::function<void()> function)
{
    if (QCoreApplication *application = QCoreApplication::instance())
        QMetaObject::invokeMethod(application, std::move(function), Qt::QueuedConnection);
}

} // namespace paddock
