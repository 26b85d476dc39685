#pragma once

#include "sandbox/guest/Job.h"
#include "sandbox/guest/Launcher.h"
#include "sandbox/guest/Memory.h"
#include "sandbox/guest/ProcessTable.h"
#include "sandbox/guest/Quota.h"

#include <memory>

namespace paddock::guest {

// Starts, stops and reports on commands, and ends those that pass a bound which no rlimit can hold.
class Jobs {
public:
    Jobs(Loop &loop, Channels &channels, const wire::Hello &hello, const Launcher &launcher, Quota &quota,
         Guard &guard);

    void spawn(uint32_t id, const wire::Spawn &request);
    void stop(uint32_t id);
    void resize(uint32_t id, wire::WindowSize size);

private:
    Job *find(uint32_t id);
    void start(uint32_t id, const wire::Spawn &request);
    void readReport(uint32_t id);
    void shellEnded(uint32_t id, const Report &report);
    void settleFiles(const Action &then);
    void reportEnd(uint32_t id);
    void killTree(uint32_t id);
    void killStrays(pid_t dyingSupervisor);
    int64_t oomKills() const;
    void scheduleMemoryCheck();
    void checkMemory();
    void settleMemory(Job &job, bool failed);

    void schedulePatrol();
    void patrol();
    void checkQuota(uint32_t endingId, const Action &then);
    uint32_t busiestWriter();
    uint32_t newestInForeground() const;
    void endForBound(uint32_t id, wire::Ended::Bound bound);

    Loop &m_loop;
    Channels &m_channels;
    const wire::Hello &m_hello;
    const Launcher &m_launcher;
    Quota &m_quota;
    Guard &m_guard;
    const std::unique_ptr<Gate> m_gate; // null where commands are not isolated
    Descriptor m_childSignals;
    std::map<uint32_t, std::unique_ptr<Job>> m_jobs;
    Memory m_memory{m_hello.memoryBytes};
    bool m_memoryCheckScheduled = false;
    bool m_patrolScheduled = false;
    Clock::time_point m_nextMeasurement;
};

} // namespace paddock::guest
