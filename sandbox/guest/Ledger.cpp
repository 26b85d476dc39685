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
constexpr size_t bulkBytes = 16 << 20;
constexpr size_t usualFileBytes = 256 << 10;
constexpr size_t maxEdits = 16;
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

std::optional<std::string> Ledger::nameOf(const std::string &path) const
{
    if (!m_outsideGit.empty() && isWithin(path, m_outsideGit))
        return joined(layout::outsideGitName, below(path, m_outsideGit));
    return isWithin(path, m_workspace) ? std::optional(below(path, m_workspace)) : std::nullopt;
}

Ledger::Trail *Ledger::trailOf(const std::string &path)
{
    const auto found = m_trails.find(path);
    return found == m_trails.end() ? nullptr : &found->second;
}

void Ledger::noteChanged(const std::string &path)
{
    const std::optional<std::string> name = m_seesAll ? nameOf(path) : std::nullopt;
    const auto writer = name && actingFor != 0 ? m_writers.of(actingFor) : nullptr;
    const std::scoped_lock lock(m_mutex);
    if (!name || (writer && writer->isUsers) || m_nameBytes > maxNameBytes)
        return;
    const auto [found, isFirst] = m_trails.try_emplace(path);
    Trail &trail = found->second;
    if (isFirst) {
        trail.file.path = *name;
        m_nameBytes += name->size();
        noteEditBefore(path, trail);
    }
    if (writer) {
        trail.writers.insert(writer);
        trail.file.call = writer->call;
    }
    noteEditSince(path, trail);
    reopen(path, trail);
    const std::string file = path.ends_with("/.") ? layout::parentOf(path) : "";
    if (Trail *own = trailOf(file)) {
        noteEditSince(file, *own);
        reopen(file, *own);
    }
}

// A version that proves to be the scanned one does no harm. A dispute would, so that takes more evidence.
void Ledger::noteEditBefore(const std::string &path, Trail &trail)
{
    struct stat status{};
    trail.isNew = lstat(path.c_str(), &status) != 0;
    if (!S_ISREG(status.st_mode) || !canBeEdited(path) || !isBefore(m_began, status.st_ctim))
        return;
    const bool isWritten = isBefore(m_began, status.st_mtim) && !isBefore(presentTime(), status.st_mtim) &&
                           !trailOf(path + "/.");
    if (auto found = read(FileState(path), maxFileBytes, isWritten ? maxContentBytes : bulkBytes))
        trail.file.edits.push_back({{}, std::move(*found)});
    else
        trail.file.isDisputed = isWritten;
}

void Ledger::noteEditSince(const std::string &path, Trail &trail)
{
    std::optional<Left> left = std::exchange(trail.left, {});
    if (!left)
        return;
    const FileState state(path);
    if (!state.isFileOrAbsent() || state.stamp() == left->stamp) {
        m_contentBytes -= left->version ? left->version->bytes.size() : 0;
        return;
    }
    auto found =
        trail.file.edits.size() < maxEdits ? read(state, maxFileBytes, maxContentBytes) : std::nullopt;
    if (left->version && found)
        trail.file.edits.push_back({std::move(*left->version), std::move(*found)});
    else
        trail.file.isDisputed = true;
}

void Ledger::reopen(const std::string &path, Trail &trail)
{
    trail.file.wasOnlyOpen = false;
    trail.isBusy = true;
    ++m_changes;
    if (canBeEdited(path) && m_open.insert(path).second && m_open.size() == 1)
        m_opened.notify_one();
}

std::string Ledger::originOf(const std::string &folder) const
{
    for (std::string above = folder; above.size() > 1; above = layout::parentOf(above)) {
        if (const auto moved = m_trails.find(above + "/.."); moved != m_trails.end()) {
            const std::string &origin = moved->second.file.origin;
            return origin.empty() || origin == "/" ? origin : joined(origin, below(folder, above));
        }
    }
    return nameOf(folder).value_or("");
}

void Ledger::noteMoved(const std::string &from, const std::string &to, bool isFolder)
{
    std::unique_lock lock(m_mutex);
    if (Trail *old = trailOf(from), *fresh = trailOf(to); old && fresh)
        fresh->writers.insert(old->writers.begin(), old->writers.end());
    if (!isFolder || !m_seesAll)
        return;
    if (const auto writer = actingFor != 0 ? m_writers.of(actingFor) : nullptr; writer && writer->isUsers)
        return;
    const std::string origin = originOf(from);
    const std::string start = from + '/';
    for (auto at = m_trails.lower_bound(start);
         nameOf(to) && at != m_trails.end() && at->first.starts_with(start);) {
        auto moved = m_trails.extract(at++);
        const std::string path = joined(to, below(moved.key(), from));
        m_open.erase(path);
        if (m_open.erase(moved.key()) > 0)
            m_open.insert(path);
        moved.mapped().file.path = nameOf(path).value_or("");
        m_trails.insert_or_assign(path, std::move(moved.mapped()));
    }
    lock.unlock();
    noteChanged(from + "/..");
    noteChanged(to + "/..");
    lock.lock();
    if (Trail *old = trailOf(from + "/.."))
        old->file.origin = "/";
    if (Trail *fresh = trailOf(to + "/.."))
        fresh->file.origin = origin;
}

void Ledger::noteExchanged(const std::string &one, const std::string &other)
{
    const std::string aside = one + "\n"; // no more than a name for its trails meanwhile
    noteMoved(one, aside, true);
    noteMoved(other, one, true);
    noteMoved(aside, other, true);
}

std::optional<Ledger::Version> Ledger::read(const FileState &state, size_t maxBytes, size_t budget)
{
    auto version = state.read(std::min(maxBytes, budget - std::min(m_contentBytes, budget)));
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
    FileState state(path);
    const std::optional<bool> isOpen = state.isOpenForWriting();
    if (isOpen == true)
        return;
    m_open.erase(path);
    if (!isOpen || !state.isFileOrAbsent())
        return;
    Trail &trail = m_trails.at(path);
    const bool isGenerated = layout::isGenerated(trail.file.path);
    trail.left = {state.stamp(), read(state, trail.isNew && isGenerated ? 0 : usualFileBytes,
                                      trail.isNew || isGenerated ? bulkBytes : maxContentBytes)};
    if (!trail.left->version && !trail.isNew && !isGenerated)
        trail.left->version = read(state, maxFileBytes, bulkBytes);
}

void Ledger::beginScan()
{
    const std::scoped_lock lock(m_changing, m_mutex);
    for (auto &[path, trail] : m_trails) {
        std::erase_if(trail.writers, [](const auto &writer) { return writer->hasEnded.load(); });
        trail.isBusy =
            !trail.writers.empty() && m_open.contains(path) && FileState(path).isOpenForWriting() == true;
        if (trail.isBusy)
            trail.file.call = (*trail.writers.begin())->call;
    }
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
            trail.file.isDisputed |= !trail.left->version;
            trail.file.edits.push_back({trail.left->version.value_or(Version())});
        } else if (trail.isBusy && request.followsMapped) {
            m_trails[path] = {{trail.file.path, trail.file.call, true}, trail.writers};
            if (canBeEdited(path))
                m_open.insert(path);
        }

        reply.files.push_back(std::move(trail.file));
    }
    if (!m_open.empty())
        m_opened.notify_one();
    return reply;
}

} // namespace paddock::guest
