#include "sandbox/guest/Ledger.h"

#include "sandbox/layout/Repository.h"
#include "sandbox/layout/SecretNames.h"

#include <algorithm>
#include <thread>

namespace paddock::guest {

namespace {

using namespace std::chrono_literals;

constexpr size_t maxNameBytes = 8 << 20;
constexpr size_t maxContentBytes = 32 << 20;
constexpr size_t maxFileBytes = 8 << 20;
// What a build or an install makes must leave room for the sources.
constexpr size_t maxNewFileBytes = 256 << 10;
constexpr Clock::duration soonestLook = 5ms;
constexpr Clock::duration latestLook = 200ms;

thread_local pid_t actingFor = 0;

bool isBefore(const timespec &one, const timespec &other)
{
    return std::tie(one.tv_sec, one.tv_nsec) < std::tie(other.tv_sec, other.tv_nsec);
}

timespec presentTime()
{
    timespec time{};
    clock_gettime(CLOCK_REALTIME, &time);
    return time;
}

// Git's locks and objects are nobody's edits.
bool canBeEdited(const std::string &path)
{
    return !path.ends_with("/.") && !path.ends_with("/..") &&
           (path.find(".git/") == std::string::npos ||
            (!path.ends_with(".lock") && path.find("/objects/") == std::string::npos));
}

} // namespace

Ledger::Ledger(std::string workspace, const wire::Hello &hello, std::mutex &changing)
    : m_workspace(std::move(workspace)),
      m_outsideGit(hello.outsideGit),
      m_seesAll(hello.seesAllWrites()),
      m_changing(changing),
      m_began(presentTime())
{
    if (m_seesAll)
        std::thread([this] { watchForCloses(); }).detach();
}

void Ledger::actFor(pid_t thread)
{
    actingFor = thread;
}

void Ledger::noteChanged(const std::string &path)
{
    const bool isOutside = !m_outsideGit.empty() && isWithin(path, m_outsideGit);
    if (!m_seesAll || (!isOutside && !isWithin(path, m_workspace)))
        return;
    const auto writer = actingFor != 0 ? m_writers.of(actingFor) : nullptr;
    const std::scoped_lock lock(m_mutex);
    if ((writer && writer->isUsers) || m_nameBytes > maxNameBytes)
        return;
    const auto [found, isFirst] = m_trails.try_emplace(path);
    Trail &trail = found->second;
    if (isFirst) {
        trail.file.path =
            isOutside ? joined(layout::outsideGitName, below(path, m_outsideGit)) : below(path, m_workspace);
        m_nameBytes += trail.file.path.size();
    }
    // One that still runs may have the file open.
    if (writer && (!trail.writer || trail.writer->hasEnded))
        trail.writer = writer;
    noteChange(path, trail, isFirst);
    if (path.ends_with("/.."))
        noteMoved(layout::parentOf(path));
    else if (const auto file = path.ends_with("/.") ? m_trails.find(layout::parentOf(path)) : m_trails.end();
             file != m_trails.end())
        noteChange(file->first, file->second, false);
}

void Ledger::noteChange(const std::string &path, Trail &trail, bool isFirst)
{
    trail.file.wasOnlyOpen = false;
    trail.isBusy = true;
    ++m_changes;
    if (!canBeEdited(path))
        return;
    struct stat status{};
    if (isFirst)
        trail.isNew = lstat(path.c_str(), &status) != 0;
    if (trail.left || (S_ISREG(status.st_mode) && isChangedByOthers(path, status))) {
        const FileState state(path);
        const Left before = std::exchange(trail.left, {}).value_or(Left{{}, Version()});
        if (state.isFileOrAbsent() && state.stamp() != before.stamp)
            addEdit(trail, before.version, read(state, maxFileBytes));
        else if (before.version)
            m_contentBytes -= before.version->bytes.size();
    }
    if (m_open.insert(path).second && m_open.size() == 1)
        m_opened.notify_one();
}

// The paths beneath it lead to other files from now on.
void Ledger::noteMoved(const std::string &folder)
{
    const std::string start = folder + '/';
    for (auto at = m_trails.lower_bound(start); at != m_trails.end() && at->first.starts_with(start); ++at) {
        at->second.left.reset();
        m_open.erase(at->first);
    }
}

// For a file that was not noted under this path.
bool Ledger::isChangedByOthers(const std::string &path, const struct stat &status) const
{
    if (!isBefore(m_began, status.st_mtim) || !isBefore(m_began, status.st_ctim) ||
        isBefore(presentTime(), status.st_mtim) || m_trails.contains(path + "/."))
        return false;
    for (std::string above = path; above.size() > 1; above = layout::parentOf(above)) {
        if (m_trails.contains(above + "/.."))
            return false;
    }
    return true;
}

void Ledger::addEdit(Trail &trail, std::optional<Version> from, std::optional<Version> to)
{
    if (from && to)
        trail.file.edits.push_back({std::move(*from), std::move(*to)});
    else
        trail.file.isDisputed = true;
}

std::optional<Ledger::Version> Ledger::read(const FileState &state, size_t maxBytes)
{
    auto version =
        state.read(std::min(maxBytes, maxContentBytes - std::min(m_contentBytes, maxContentBytes)));
    m_contentBytes += version ? version->bytes.size() : 0;
    return version;
}

void Ledger::watchForCloses()
{
    for (Clock::duration pause = soonestLook;;) {
        std::unique_lock lock(m_mutex);
        if (m_open.empty())
            pause = soonestLook;
        m_opened.wait(lock, [this] { return !m_open.empty(); });
        const uint64_t changes = m_changes;
        lock.unlock();
        std::this_thread::sleep_for(pause);
        lock.lock();
        const Strings paths(m_open.begin(), m_open.end());
        const bool isQuiet = changes == m_changes;
        lock.unlock();

        const Clock::time_point began = Clock::now();
        for (const std::string &path : paths)
            noteIfClosed(path);
        // Looking takes at most a fifth of the time.
        pause = std::max(isQuiet ? std::min(2 * pause, latestLook) : soonestLook, 4 * (Clock::now() - began));
    }
}

void Ledger::noteIfClosed(const std::string &path)
{
    const std::scoped_lock lock(m_changing, m_mutex);
    if (!m_open.contains(path))
        return;
    const FileState state(path);
    const std::optional<bool> isOpen = state.isOpenForWriting();
    if (isOpen == true)
        return;
    m_open.erase(path);
    Trail &trail = m_trails.at(path);
    const size_t maxBytes = !trail.isNew                           ? maxFileBytes
                            : layout::isGenerated(trail.file.path) ? 0
                                                                   : maxNewFileBytes;
    if (isOpen && state.isFileOrAbsent())
        trail.left = {state.stamp(), read(state, maxBytes)};
}

void Ledger::beginScan()
{
    const std::scoped_lock lock(m_changing, m_mutex);
    for (auto &[path, trail] : m_trails)
        trail.isBusy = trail.writer && !trail.writer->hasEnded && m_open.contains(path) &&
                       FileState(path).isOpenForWriting() == true;
}

wire::Written::Reply Ledger::take(const wire::Written &request)
{
    const std::scoped_lock lock(m_mutex);
    wire::Written::Reply reply{.isWhole = m_seesAll && m_nameBytes <= maxNameBytes};
    m_began = presentTime();
    m_nameBytes = m_contentBytes = 0;
    m_open.clear();
    for (auto &[path, trail] : std::exchange(m_trails, {})) {
        const auto state = trail.left ? std::optional<FileState>(path) : std::nullopt;
        if (state && state->isFileOrAbsent() && state->stamp() != trail.left->stamp) {
            addEdit(trail, trail.left->version, Version());
        } else if (trail.isBusy && request.followsMapped) {
            m_trails[path] = {{.path = trail.file.path, .wasOnlyOpen = true}, trail.writer};
            if (canBeEdited(path))
                m_open.insert(path);
        }
        trail.file.call = trail.writer ? trail.writer->call : "";
        reply.files.push_back(std::move(trail.file));
    }
    if (!m_open.empty())
        m_opened.notify_one();
    return reply;
}

} // namespace paddock::guest
