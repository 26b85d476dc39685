#include "base/Signals.h"
#include "base/Suspension.h"

#include <QCoreApplication>
#include <QSocketNotifier>
#include <csignal>
#include <sys/eventfd.h>

namespace paddock {

void onTermination(std::function<void()> function)
{
    deferSuspension();
    static const int wakeUp = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    auto *notifier = new QSocketNotifier(wakeUp, QSocketNotifier::Read, QCoreApplication::instance());
    QObject::connect(notifier, &QSocketNotifier::activated, notifier, [function = std::move(function)] {
        eventfd_t count = 0;
        eventfd_read(wakeUp, &count);
        function();
    });

    struct sigaction action = {};
    action.sa_handler = [](int) { eventfd_write(wakeUp, 1); };
    action.sa_flags = SA_RESTART | SA_RESETHAND;
    sigaction(SIGINT, &action, nullptr);
    sigaction(SIGTERM, &action, nullptr);
    // nohup ignores SIGHUP, and that choice stands.
    if (std::signal(SIGHUP, SIG_IGN) != SIG_IGN)
        sigaction(SIGHUP, &action, nullptr);
}

} // namespace paddock
