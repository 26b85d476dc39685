#pragma once

#include "sandbox/guest/Loop.h"
#include "sandbox/guest/ProcessTable.h"

namespace paddock::guest {

// Measures what the kernel cannot take back from a sandbox: its processes' private and shared memory, each
// page once, and the files in /tmp and /dev/shm. Address space and the page cache do not count.
class Memory {
public:
    struct Excess {
        pid_t largest = 0;      // the supervisor whose processes hold the most
        bool isInFiles = false; // files and unmapped segments hold more than they do
    };

    explicit Memory(int64_t configuredBytes);

    int64_t limit() const { return m_limit; }
    // Nothing while the sandbox is within its limit.
    std::optional<Excess> measure(const std::vector<pid_t> &supervisors);
    // Too short for commands to get far past the limit.
    Clock::duration untilNextLook() const;

    // Whether files alone have filled the limit since the last excuse.
    bool isFullOfFiles() const;
    // Files outlive the command that was ended for them. This leaves room for one that deletes them.
    void excuseFiles();

private:
    int64_t lastingBytes() const;
    int64_t allowed() const;
    std::optional<Excess> measureOnce(const std::vector<pid_t> &supervisors);

    const int64_t m_limit;
    int64_t m_filesAtStart = 0; // a granted /tmp is the host's
    int64_t m_excused = 0;
    int64_t m_used = 0; // at most
    Clock::duration m_cost{};
};

// When the whole machine runs out, the kernel then ends this process's descendants before the user's
// programs.
void volunteerForOomKiller();

} // namespace paddock::guest
