#pragma once

#include "sandbox/guest/gate/Filter.h"

#include <semaphore>

namespace paddock::guest {

// Commands do not change names or reach sockets themselves. The kernel stops each such system call, and the
// gate makes it for them, if it may be made. No call is ever let through after a mere look at it.
class Gate {
public:
    Gate(const wire::Hello &hello, Guard &guard);

    // Runs the work on the one thread that has the filter, so that a process which it forks has it too.
    void behind(const Action &work);

private:
    [[noreturn]] void runWork();
    [[noreturn]] void serveCalls();

    Guard &m_guard;
    FileCalls m_files;
    SocketCalls m_sockets;
    const Filter m_filter;
    Descriptor m_listener;

    std::binary_semaphore m_workGiven{0};
    std::binary_semaphore m_workDone{0};
    const Action *m_work = nullptr;
    std::exception_ptr m_failure;
};

} // namespace paddock::guest
