#include "sandbox/guest/Loop.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <thread>
#include <unistd.h>

namespace paddock::guest {

Loop::Loop() : m_wakeUp(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK))
{
    watch(*m_wakeUp, POLLIN, [this] { runPosted(); });
}

void Loop::watch(int fd, short events, Action ready)
{
    if (events == 0)
        m_watches.erase(fd);
    else
        m_watches[fd] = {events, std::move(ready)};
}

void Loop::after(Clock::duration delay, Action action)
{
    m_timers.emplace(Clock::now() + delay, std::move(action));
}

void Loop::post(Action action)
{
    const std::lock_guard lock(m_postedMutex);
    m_posted.push_back(std::move(action));
    eventfd_write(*m_wakeUp, 1);
}

void Loop::runPosted()
{
    eventfd_t count = 0;
    eventfd_read(*m_wakeUp, &count);
    std::unique_lock lock(m_postedMutex);
    const std::vector<Action> actions = std::exchange(m_posted, {});
    lock.unlock();
    for (const Action &action : actions)
        action();
}

// Gives the milliseconds until the next one, or -1.
int Loop::runDueTimers()
{
    while (!m_timers.empty()) {
        const auto wait =
            std::chrono::ceil<std::chrono::milliseconds>(m_timers.begin()->first - Clock::now());
        if (wait.count() > 0)
            return static_cast<int>(wait.count());
        m_timers.extract(m_timers.begin()).mapped()();
    }
    return -1;
}

void Loop::run()
{
    std::vector<pollfd> polled;
    for (;;) {
        const int timeout = runDueTimers();
        polled.clear();
        for (const auto &[fd, watch] : m_watches)
            polled.push_back({fd, watch.events});
        poll(polled.data(), polled.size(), timeout);
        for (const pollfd &entry : polled) {
            const auto found = m_watches.find(entry.fd);
            if (entry.revents != 0 && found != m_watches.end()) {
                const Action ready = found->second.ready; // it may end its own watch
                ready();
            }
        }
    }
}

void inBackground(const Action &work)
{
    static Loop *const reserve = [] {
        auto *const loop = new Loop;
        std::thread([loop] { loop->run(); }).detach();
        return loop;
    }();
    try {
        std::thread(work).detach();
    } catch (const std::system_error &) {
        reserve->post(work);
    }
}

void send(wire::Type type, uint32_t id, std::string_view payload)
{
    static std::mutex mutex;
    const std::string frame = wire::encodeFrame(type, id, payload);
    const std::lock_guard lock(mutex);
    // A host that has gone is noticed as the end of the input.
    writeAll(STDOUT_FILENO, frame);
}

bool attempt(uint32_t id, const Action &work)
{
    try {
        work();
        return true;
    } catch (const Refusal &refusal) {
        send(wire::Type::Failure, id, wire::encode(refusal.failure));
        return false;
    }
}

} // namespace paddock::guest
