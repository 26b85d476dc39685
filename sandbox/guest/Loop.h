#pragma once

#include "sandbox/guest/Posix.h"

#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <mutex>

namespace paddock::guest {

using Action = std::function<void()>;
using Clock = std::chrono::steady_clock;

// The guest's event loop. Only post() may be called from another thread.
class Loop {
public:
    Loop();

    // Replaces what was watched on this descriptor; no events means nothing.
    void watch(int fd, short events, Action ready = {});
    void after(Clock::duration delay, Action action);
    void post(Action action);
    [[noreturn]] void run();

private:
    struct Watch {
        short events;
        Action ready;
    };

    void runPosted();
    int runDueTimers();

    std::map<int, Watch> m_watches;
    std::multimap<Clock::time_point, Action> m_timers;
    Descriptor m_wakeUp;
    std::mutex m_postedMutex;
    std::vector<Action> m_posted;
};

// Runs blocking work on a thread of its own, or on one kept in reserve when commands have used up the
// processes. The first call makes that one.
void inBackground(const Action &work);

// Sends a frame to the host, from any thread. It blocks while the host is behind, and that in turn
// stops commands from writing, which keeps memory flat.
void send(wire::Type type, uint32_t id, std::string_view payload = {});

// Runs a request's work. When that is refused, sends the request's Failure and returns false.
bool attempt(uint32_t id, const Action &work);

} // namespace paddock::guest
