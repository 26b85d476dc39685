#pragma once

#include "sandbox/guest/Loop.h"

#include <atomic>

namespace paddock::guest {

// A command with all its descendants.
struct Writer {
    std::string call;
    bool isUsers = false;
    std::atomic<bool> hasEnded = false;
};

// Tells which command a thread belongs to. Any thread may use it.
class Writers {
public:
    // `start` gives the command's supervisor. No thread is looked up meanwhile.
    void add(std::shared_ptr<const Writer> writer, const std::function<pid_t()> &start);
    std::shared_ptr<const Writer> of(pid_t thread); // null when unknown

private:
    std::mutex m_mutex;
    std::map<pid_t, std::shared_ptr<const Writer>> m_bySupervisor;
    std::map<pid_t, std::shared_ptr<const Writer>> m_bySession; // no session spans two commands
};

} // namespace paddock::guest
