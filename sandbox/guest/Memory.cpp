#include "sandbox/guest/Memory.h"

#include "sandbox/layout/MachineMemory.h"

#include <algorithm>
#include <array>
#include <fcntl.h>
#include <linux/kcmp.h>
#include <linux/magic.h>
#include <set>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace paddock::guest {

namespace {

using namespace std::chrono_literals;

constexpr int64_t fastestBytesPerMs = 16 << 20; // at which programs can fill fresh pages
constexpr int64_t cleanUpBytes = 16 << 20;

std::string procFile(pid_t pid, const char *name)
{
    return "/proc/" + std::to_string(pid) + '/' + name;
}

std::string wholeFile(const std::string &path)
{
    const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
    std::string text;
    for (std::string chunk; file && !(chunk = readChunk(*file).value_or("")).empty();)
        text += chunk;
    return text;
}

// The sum of lines such as "Shmem:  12 kB".
int64_t bytesIn(const std::string &text, std::initializer_list<std::string_view> keys)
{
    int64_t bytes = 0;
    for (const std::string_view key : keys) {
        if (const size_t found = text.find(key); found != text.npos)
            bytes += std::strtoll(&text[found + key.size()], nullptr, 10) * 1024;
    }
    return bytes;
}

int64_t bytesInMemoryFolder(const char *path)
{
    struct statfs facts{};
    if (statfs(path, &facts) != 0 || facts.f_type != TMPFS_MAGIC)
        return 0;
    return static_cast<int64_t>(facts.f_blocks - facts.f_bfree) * facts.f_bsize;
}

int64_t fileBytes()
{
    return bytesInMemoryFolder("/tmp") + bytesInMemoryFolder("/dev/shm");
}

// System V segments, which belong to no process.
int64_t segmentBytes()
{
    int64_t bytes = 0;
    for (const std::string &line : layout::split(wholeFile("/proc/sysvipc/shm"), '\n')) {
        // "key shmid ... rss swap"
        const Strings columns = layout::split(line, ' ');
        for (size_t index = 14; index < columns.size() && index < 16; ++index)
            bytes += std::strtoll(columns[index].c_str(), nullptr, 10);
    }
    return bytes;
}

// What the processes of all commands hold, with each page counted once.
class Census {
public:
    // An unmapped memfd shows in no process's figures.
    int64_t openMemfdBytes(pid_t pid)
    {
        int64_t bytes = 0;
        const std::string folder = procFile(pid, "fd/");
        for (const std::string &name : layout::namesIn(folder)) {
            const std::string path = folder + name;
            std::array<char, 8> start{};
            struct stat facts{};
            if (readlink(path.c_str(), start.data(), start.size() - 1) > 0 &&
                std::string_view(start.data()) == "/memfd:" && stat(path.c_str(), &facts) == 0 &&
                m_memfds.insert(facts.st_ino).second)
                bytes += facts.st_blocks * 512;
        }
        return bytes;
    }

    // Quick, but a shared page counts for each process that maps it.
    static int64_t mostBytes(pid_t pid)
    {
        return bytesIn(wholeFile(procFile(pid, "status")), {"\nRssAnon:", "\nRssShmem:", "\nVmSwap:"});
    }

    // Call it after openMemfdBytes() has seen every process.
    int64_t shareBytes(pid_t pid) const
    {
        const std::string shares = wholeFile(procFile(pid, "smaps_rollup"));
        if (shares.find("\nPss_Anon:") == shares.npos) // it has ended, or may not be inspected
            return mostBytes(pid);
        return bytesIn(shares, {"\nPss_Anon:", "\nSwapPss:"}) +
               (bytesIn(shares, {"\nPss_Shmem:"}) > 0 ? namelessMappedBytes(pid) : 0);
    }

private:
    // Shared mappings that are counted neither as files, as segments nor as open memfds.
    int64_t namelessMappedBytes(pid_t pid) const
    {
        int64_t bytes = 0;
        bool counts = false;
        for (const std::string &line : layout::split(wholeFile(procFile(pid, "smaps")), '\n')) {
            if (counts && line.starts_with("Pss:"))
                bytes += bytesIn(line, {"Pss:"});
            if (line.find(':') < line.find(' '))
                continue;
            // "range permissions offset device inode name"
            const Strings columns = layout::split(line, ' ');
            counts = columns.size() > 5 && columns[1].ends_with('s') &&
                     (columns[5] == "/dev/zero" || columns[5].starts_with("[anon_shmem:") ||
                      (columns[5].starts_with("/memfd:") &&
                       !m_memfds.contains(std::strtoull(columns[4].c_str(), nullptr, 10))));
        }
        return bytes;
    }

    std::set<ino_t> m_memfds;
};

// Between vfork and exec a child shows all of its parent's memory as its own.
std::set<pid_t> borrowersAmong(const ProcessTable &table, const std::vector<pid_t> &processes)
{
    std::set<pid_t> borrowers;
    for (const pid_t parent : processes) {
        for (const pid_t child : table.childrenOf(parent)) {
            if (syscall(SYS_kcmp, parent, child, KCMP_VM, 0, 0) == 0)
                borrowers.insert(child);
        }
    }
    return borrowers;
}

} // namespace

Memory::Memory(int64_t configuredBytes)
    : m_limit(layout::memoryLimit(configuredBytes)), m_filesAtStart(fileBytes())
{
}

int64_t Memory::lastingBytes() const
{
    return std::max<int64_t>(0, fileBytes() - m_filesAtStart) + segmentBytes();
}

int64_t Memory::allowed() const
{
    return std::max(m_limit, m_excused + cleanUpBytes);
}

std::optional<Memory::Excess> Memory::measure(const std::vector<pid_t> &supervisors)
{
    const Clock::time_point began = Clock::now();
    // Processes that come and go during a count can make it too high, but hardly twice.
    const std::optional<Excess> excess = measureOnce(supervisors) ? measureOnce(supervisors) : std::nullopt;
    m_cost = excess ? Clock::duration() : Clock::now() - began;
    return excess;
}

std::optional<Memory::Excess> Memory::measureOnce(const std::vector<pid_t> &supervisors)
{
    if (m_excused > 0)
        m_excused = std::min(m_excused, lastingBytes());
    // With the default limit the whole machine seldom holds that much, and one small read says so.
    const std::string machine = wholeFile("/proc/meminfo");
    m_used =
        bytesIn(machine, {"\nAnonPages:", "\nShmem:", "\nSwapTotal:"}) - bytesIn(machine, {"\nSwapFree:"});
    if (m_used > 0 && m_used <= allowed())
        return std::nullopt;

    const ProcessTable table;
    const int64_t lasting = lastingBytes();
    Census census;
    std::map<pid_t, int64_t> held; // by supervisor
    int64_t mapped = 0;
    m_used = lasting;
    for (const pid_t supervisor : supervisors) {
        for (const pid_t pid : table.descendantsOf(supervisor)) {
            held[supervisor] += census.openMemfdBytes(pid);
            mapped += Census::mostBytes(pid);
        }
        m_used += held[supervisor];
    }
    if (m_used + mapped <= allowed()) {
        m_used += mapped;
        return std::nullopt;
    }

    m_used = lasting;
    std::pair<int64_t, pid_t> largest;
    for (auto &[supervisor, bytes] : held) {
        const std::vector<pid_t> processes = table.descendantsOf(supervisor);
        const std::set<pid_t> borrowers = borrowersAmong(table, processes);
        for (const pid_t pid : processes)
            bytes += borrowers.contains(pid) ? 0 : census.shareBytes(pid);
        m_used += bytes;
        largest = std::max(largest, {bytes, supervisor});
    }
    if (m_used <= allowed())
        return std::nullopt;
    return Excess{largest.second, lasting - m_excused > largest.first};
}

Clock::duration Memory::untilNextLook() const
{
    const std::chrono::milliseconds toFill((allowed() - m_used) / fastestBytesPerMs);
    // Measuring takes at most a fifth of the time, unless that would leave commands alone for long.
    return std::max<Clock::duration>(std::clamp(toFill, 10ms, 200ms),
                                     std::min<Clock::duration>(4 * m_cost, 1s));
}

bool Memory::isFullOfFiles() const
{
    constexpr int64_t slack = 1 << 20; // /tmp may have held a temporary HOME from the start
    const int64_t bytes = lastingBytes();
    return bytes + slack >= m_limit && bytes > m_excused;
}

void Memory::excuseFiles()
{
    m_excused = lastingBytes();
}

void volunteerForOomKiller()
{
    constexpr int adjustment = 500;
    const char *path = "/proc/self/oom_score_adj";
    if (std::strtol(wholeFile(path).c_str(), nullptr, 10) < adjustment)
        writeAll(*Descriptor(open(path, O_WRONLY | O_CLOEXEC)), std::to_string(adjustment));
}

} // namespace paddock::guest
