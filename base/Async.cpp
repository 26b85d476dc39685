#include "base/Async.h"

#include <QAbstractEventDispatcher>
#include <QThreadPool>
#include <QTimer>

namespace paddock {

namespace {

// Workers mostly wait on disks, locks and pipes, so there are many more of them than cores.
constexpr int maxWorkers = 64;

QThreadPool &workers()
{
    static QThreadPool *const pool = [] {
        QThreadPool::globalInstance()->setMaxThreadCount(maxWorkers);
        return QThreadPool::globalInstance();
    }();
    return *pool;
}

} // namespace

void later(std::function<void()> function)
{
    QMetaObject::invokeMethod(QAbstractEventDispatcher::instance(), std::move(function),
                              Qt::QueuedConnection);
}

Task<bool> sleepFor(std::chrono::milliseconds duration, Cancel cancel)
{
    const Deferred<bool> elapsed;
    QTimer timer;
    timer.setSingleShot(true);
    timer.callOnTimeout([elapsed] { elapsed.resolve(true); });
    timer.start(duration);
    const std::stop_callback onCancel(cancel, [elapsed] { elapsed.resolve(false); });
    co_return co_await elapsed;
}

Task<> runOnWorker(std::function<void()> work)
{
    const Deferred<bool> done;
    workers().start([&work, done, caller = QPointer(QAbstractEventDispatcher::instance())] {
        work();
        if (caller)
            QMetaObject::invokeMethod(caller, [done] { done.resolve(true); }, Qt::QueuedConnection);
    });
    co_await done;
}

} // namespace paddock
