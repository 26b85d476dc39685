#include "sandbox/guest/Jobs.h"

#include <algorithm>
#include <csignal>
#include <cstring>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

namespace paddock::guest {

namespace {

using namespace std::chrono_literals;
using Bound = wire::Ended::Bound;

constexpr auto gracePeriod = 2s;
constexpr auto patrolInterval = 200ms;
constexpr size_t maxJobs = 128;

} // namespace

Jobs::Jobs(Loop &loop, Channels &channels, const wire::Hello &hello, const Launcher &launcher, Quota &quota,
           Guard &guard)
    : m_loop(loop),
      m_channels(channels),
      m_hello(hello),
      m_launcher(launcher),
      m_quota(quota),
      m_guard(guard),
      m_gate(hello.gated ? std::make_unique<Gate>(hello, guard) : nullptr)
{
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    m_childSignals = Descriptor(signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK));
    m_loop.watch(*m_childSignals, POLLIN, [this] {
        readChunk(*m_childSignals);
        while (waitpid(-1, nullptr, WNOHANG) > 0) {
        }
    });
}

Job *Jobs::find(uint32_t id)
{
    const auto found = m_jobs.find(id);
    return found == m_jobs.end() ? nullptr : found->second.get();
}

void Jobs::spawn(uint32_t id, const wire::Spawn &request)
{
    const Action begin = [this, id, request] { attempt(id, [&] { start(id, request); }); };
    // What is in the workspace already must not be laid at this command's door.
    if (request.kind == wire::Spawn::Kind::Ripgrep)
        begin();
    else
        checkQuota(0, begin);
}

void Jobs::start(uint32_t id, const wire::Spawn &request)
{
    if (m_jobs.size() >= maxJobs)
        refuse("A sandbox runs at most " + std::to_string(maxJobs) + " commands at once. Stop some first.");
    const int64_t oomKillsBefore = oomKills();

    Launch launch = m_launcher.prepare(request);
    // A shell with nothing to read would end at once. The host runs one to have the files settled.
    if (request.kind == wire::Spawn::Kind::Shell && request.arguments.empty() &&
        request.input == wire::Spawn::Input::None) {
        send(wire::Type::Reply, id);
        return settleFiles([id] { send(wire::Type::Gone, id, wire::encode(wire::Ended())); });
    }

    auto job = std::make_unique<Job>(m_loop, m_channels, id, request, std::move(launch), m_gate.get(),
                                     m_guard.ledger().writers());
    job->changesFiles = request.kind != wire::Spawn::Kind::Ripgrep;
    job->oomKillsBefore = oomKillsBefore;
    m_loop.watch(*job->reports, POLLIN, [this, id] { readReport(id); });
    m_jobs[id] = std::move(job);
    scheduleMemoryCheck();
    schedulePatrol();
}

void Jobs::readReport(uint32_t id)
{
    Job &job = *find(id);
    const auto packet = readChunk(*job.reports, sizeof(Report));
    if (!packet)
        return;
    // A supervisor falls silent early only when it is killed.
    Report report{Report::Kind::ShellEnded, SIGKILL};
    if (packet->size() == sizeof report)
        std::memcpy(&report, packet->data(), sizeof report);
    else
        killStrays(job.supervisor);

    if (!std::exchange(job.started, true)) {
        const int error = report.kind == Report::Kind::Started ? report.value : 0;
        const bool running = attempt(id, [&] {
            if (error == E2BIG)
                refuse("An argument or a variable is too long: the limit is 128 KiB. Write it to a file.");
            if (error != 0)
                refuseWithErrno("run", job.program, error);
            send(wire::Type::Reply, id);
        });
        if (!running) {
            m_jobs.erase(id);
            return;
        }
    }
    if (report.kind != Report::Kind::Started)
        shellEnded(id, report);
}

void Jobs::shellEnded(uint32_t id, const Report &report)
{
    Job &job = *find(id);
    job.allEnded = !report.lingers;
    if (report.kind == Report::Kind::ShellEnded && !job.endReported) {
        job.end.exitCode = WIFEXITED(report.value) ? WEXITSTATUS(report.value) : 0;
        job.end.signal = WIFSIGNALED(report.value) ? WTERMSIG(report.value) : 0;
        if (report.value != 0 && job.end.bound == Bound::None && oomKills() > job.oomKillsBefore)
            job.end.bound = Bound::Memory;
    }
    settleMemory(job, report.kind == Report::Kind::ShellEnded && report.value != 0);
    // Further reports wait their turn, so that Ended always comes before Gone.
    m_loop.watch(*job.reports, 0);
    if (job.changesFiles)
        checkQuota(id, [this, id] { settleFiles([this, id] { reportEnd(id); }); });
    else
        reportEnd(id);
}

void Jobs::settleFiles(const Action &then)
{
    if (!m_guard.hasLeftovers())
        return then();
    inBackground([this, then] {
        m_guard.finishCommand();
        m_loop.post(then);
    });
}

void Jobs::reportEnd(uint32_t id)
{
    Job &job = *find(id);
    job.drain();
    // A command that is being stopped has ended only when its whole tree has.
    if (job.allEnded || !job.stopping) {
        send(job.allEnded ? wire::Type::Gone : wire::Type::Ended, id, wire::encode(job.end));
        job.endReported = true;
    }
    if (job.allEnded)
        m_jobs.erase(id);
    else
        m_loop.watch(*job.reports, POLLIN, [this, id] { readReport(id); });
}

void Jobs::stop(uint32_t id)
{
    Job *job = find(id);
    if (!job || job->allEnded || std::exchange(job->stopping, true))
        return;
    const ProcessTable table;
    table.signalDescendants(job->supervisor, SIGTERM);
    table.signalDescendants(job->supervisor, SIGCONT);
    // An interactive shell ignores TERM, and ends when its terminal hangs up.
    if (job->hasTerminal)
        table.signalDescendants(job->supervisor, SIGHUP);
    m_loop.after(gracePeriod, [this, id] { killTree(id); });
}

void Jobs::killTree(uint32_t id)
{
    const Job *job = find(id);
    if (!job || job->allEnded)
        return;
    ProcessTable().signalDescendants(job->supervisor, SIGKILL);
    kill(job->supervisor, SIGCONT);
    m_loop.after(20ms, [this, id] { killTree(id); });
}

// The children of a killed supervisor fall to the guest, but only a moment after its pipe has closed.
void Jobs::killStrays(pid_t dyingSupervisor)
{
    const ProcessTable table;
    for (const pid_t child : table.childrenOf(getpid())) {
        const bool supervises =
            std::ranges::any_of(m_jobs, [&](auto &entry) { return entry.second->supervisor == child; });
        if (!supervises || child == dyingSupervisor) {
            table.signalDescendants(child, SIGKILL);
            kill(child, SIGKILL);
        }
    }
}

void Jobs::resize(uint32_t id, wire::WindowSize size)
{
    if (const Job *job = find(id))
        job->resize(size);
}

int64_t Jobs::oomKills() const
{
    if (!m_hello.limitsMemory)
        return 0;
    return counterIn("/sys/fs/cgroup/memory.events", "\noom_kill ") +
           counterIn("/sys/fs/cgroup/memory/memory.oom_control", "\noom_kill ");
}

// Only a sandbox with namespaces of its own can tell its memory from the machine's.
void Jobs::scheduleMemoryCheck()
{
    if (m_hello.privateTmp && !m_jobs.empty() && !std::exchange(m_memoryCheckScheduled, true))
        m_loop.after(m_memory.untilNextLook(), [this] {
            m_memoryCheckScheduled = false;
            checkMemory();
            scheduleMemoryCheck();
        });
}

void Jobs::checkMemory()
{
    std::vector<pid_t> supervisors;
    for (const auto &[id, job] : m_jobs) {
        if (job->stopping && job->end.bound == Bound::Memory)
            return; // what it holds must not cost another command its life
        supervisors.push_back(job->supervisor);
    }
    const auto excess = supervisors.empty() ? std::nullopt : m_memory.measure(supervisors);
    if (!excess)
        return;
    uint32_t culprit = excess->isInFiles ? busiestWriter() : 0;
    if (excess->isInFiles && culprit == 0)
        culprit = newestInForeground();
    for (const auto &[id, job] : m_jobs) {
        if (culprit == 0 && job->supervisor == excess->largest)
            culprit = id;
    }
    endForBound(culprit, Bound::Memory);
}

void Jobs::settleMemory(Job &job, bool failed)
{
    // A full /tmp can fail a command between two looks.
    if (failed && m_hello.privateTmp && job.end.bound == Bound::None && m_memory.isFullOfFiles())
        job.end.bound = Bound::Memory;
    if (job.end.bound != Bound::Memory)
        return;
    job.end.memoryBytes = m_memory.limit();
    m_memory.excuseFiles();
}

void Jobs::schedulePatrol()
{
    if (!m_jobs.empty() && !std::exchange(m_patrolScheduled, true))
        m_loop.after(patrolInterval, [this] { patrol(); });
}

void Jobs::patrol()
{
    m_patrolScheduled = false;
    if (m_jobs.empty())
        return;
    // Nothing else may call on the gate after a daemon has written a guarded file.
    if (m_guard.hasLeftovers())
        inBackground([this] { std::ignore = m_guard.lock(); });
    const ProcessTable table;
    for (const auto &[id, job] : m_jobs) {
        if (std::cmp_greater(table.descendantsOf(job->supervisor).size(), m_hello.processes))
            endForBound(id, Bound::Processes);
    }
    if (const Clock::time_point began = Clock::now(); began >= m_nextMeasurement) {
        m_nextMeasurement = Clock::time_point::max();
        // Measuring takes at most a tenth of the time.
        checkQuota(0, [this, began] { m_nextMeasurement = began + 10 * (Clock::now() - began); });
    }
    schedulePatrol();
}

void Jobs::checkQuota(uint32_t endingId, const Action &then)
{
    if (!m_quota.worthMeasuring()) {
        then();
        return;
    }
    inBackground([this, endingId, then] {
        m_quota.measure();
        m_loop.post([this, endingId, then] {
            const uint32_t writer = busiestWriter();
            const uint32_t suspect = endingId != 0 ? endingId : newestInForeground();
            if (m_quota.takeOverflow())
                endForBound(writer != 0 ? writer : suspect, Bound::WorkspaceSize);
            then();
        });
    });
}

// The job that has written the most since the last look, or 0 when none has written much.
uint32_t Jobs::busiestWriter()
{
    const ProcessTable table;
    std::pair<int64_t, uint32_t> busiest{wire::chunkBytes, 0};
    for (const auto &[id, job] : m_jobs) {
        int64_t written = 0;
        for (const pid_t pid : table.descendantsOf(job->supervisor))
            written += counterIn("/proc/" + std::to_string(pid) + "/io", "wchar:");
        if (job->changesFiles)
            busiest = std::max(busiest, {written - std::exchange(job->bytesWritten, written), id});
    }
    return busiest.second;
}

uint32_t Jobs::newestInForeground() const
{
    const auto found = std::find_if(m_jobs.rbegin(), m_jobs.rend(), [](const auto &entry) {
        return entry.second->changesFiles && !entry.second->endReported && !entry.second->hasTerminal;
    });
    return found == m_jobs.rend() ? 0 : found->first;
}

void Jobs::endForBound(uint32_t id, Bound bound)
{
    Job *job = find(id);
    if (!job || job->end.bound != Bound::None)
        return;
    job->end.bound = bound;
    job->stopping = true;
    killTree(id);
}

} // namespace paddock::guest
