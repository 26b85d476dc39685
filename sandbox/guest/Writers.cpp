#include "sandbox/guest/Writers.h"

#include "sandbox/guest/ProcessTable.h"

#include <unistd.h>

namespace paddock::guest {

namespace {

constexpr size_t maxSessions = 4096;

} // namespace

void Writers::add(std::shared_ptr<const Writer> writer, const std::function<pid_t()> &start)
{
    const std::scoped_lock lock(m_mutex);
    std::erase_if(m_bySupervisor, [](const auto &entry) { return entry.second->hasEnded.load(); });
    m_bySession.clear();
    m_bySupervisor[start()] = std::move(writer);
}

std::shared_ptr<const Writer> Writers::of(pid_t thread)
{
    const std::scoped_lock lock(m_mutex);
    if (m_bySupervisor.size() == 1)
        return m_bySupervisor.begin()->second;
    const pid_t session = getsid(thread);
    if (const auto known = m_bySession.find(session); known != m_bySession.end())
        return known->second;
    if (m_bySession.size() >= maxSessions)
        m_bySession.clear();
    for (pid_t above = thread; above > 1;
         above = static_cast<pid_t>(counterIn("/proc/" + std::to_string(above) + "/status", "\nPPid:"))) {
        if (const auto found = m_bySupervisor.find(above); found != m_bySupervisor.end())
            return m_bySession[session] = found->second;
    }
    return nullptr;
}

} // namespace paddock::guest
