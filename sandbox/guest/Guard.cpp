#include "sandbox/guest/Guard.h"

#include "sandbox/layout/Repository.h"
#include "sandbox/layout/Walk.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

namespace paddock::guest {

namespace {

using layout::nameIn;
using layout::parentOf;

constexpr size_t maxDrafts = 256;
constexpr size_t maxRemembered = 1024;

Descriptor openFolder(const std::string &path)
{
    return openBeneath(Descriptor(open("/", O_PATH | O_CLOEXEC)), path.substr(1), O_PATH | O_DIRECTORY);
}

bool exists(const std::string &path)
{
    return access(path.c_str(), F_OK) == 0;
}

} // namespace

Guard::Guard(const wire::Hello &hello, const std::string &workspace, WardenLine &warden)
    : m_warden(warden),
      m_ledger(workspace, hello, m_mutex),
      m_frozen(workspace),
      m_hello(hello),
      m_code(hello.areas),
      m_unreadable(hello.unreadable)
{
}

std::unique_lock<std::mutex> Guard::lock()
{
    std::unique_lock held(m_mutex);
    announceRepositories();
    if (std::optional<wire::Briefing> news = m_warden.takeNews()) {
        m_code = guard::HostCode(m_hello.areas, news->named);
        news->unreadable.insert(news->unreadable.end(), m_hello.unreadable.begin(), m_hello.unreadable.end());
        m_unreadable = layout::PathPatterns(news->unreadable);
        m_kept = layout::PathPatterns(news->kept, layout::PathPatterns::Case::Ignored);
    }
    if (m_warden.takeSettled())
        m_touched.clear();
    submitDrafts(false);
    return held;
}

void Guard::finishCommand()
{
    const auto held = lock();
    submitDrafts(true);
    putBackRemoved();
    for (const auto &[path, content] : std::exchange(m_held, {}))
        guard::removeStandIn(*openFolder(parentOf(path)), nameIn(path));
    m_removed.clear();
    m_unfinishedRepositories.clear();
    m_hasLeftovers = !m_drafts.empty();
}

void Guard::noteMoved(const std::string &path, const std::string &source)
{
    // It may have been moved more than once.
    const auto earlier = m_sources.extract(source);
    if (held(path))
        m_sources[path] = earlier ? earlier.mapped() : source;
}

bool Guard::putsBack(const std::string &path) const
{
    return isWithin(path, m_hello.roots.front().path) && m_code.guards(path) &&
           !guard::isNamed(path, "commondir");
}

void Guard::putBack(const std::string &path, const Content &content)
{
    std::string folder = "/";
    for (const std::string &name : layout::split(parentOf(path), '/')) {
        if (!exists(joined(folder, name))) {
            prepare(joined(folder, name));
            mkdirat(*openFolder(folder), name.c_str(), 0755);
        }
        folder = joined(folder, name);
    }
    prepare(path);
    if (m_code.guardsLink(path))
        submit(*openFolder(folder), path, content);
    else
        guard::place(*openFolder(folder), nameIn(path), content);
}

void Guard::putBackRemoved()
{
    for (const auto &[source, content] : std::exchange(m_lost, {})) {
        if (m_kept.covers(source) && !exists(source))
            putBack(source, content);
        // A move by way of another file system is a copy and a removal.
        for (const auto &[path, wanted] : m_held) {
            if (wanted.bytes == content.bytes && path != source)
                m_sources.emplace(path, source);
        }
    }
    for (const auto &[path, source] : std::exchange(m_sources, {})) {
        if (!held(path) || exists(source))
            continue;
        const Content content = *held(path);
        putBack(source, content);
        m_warden.ask(wire::Judge{path, guard::contentAt(path).value_or(Content()), content, source});
    }
}

bool Guard::isUnchanged(const std::string &path)
{
    return m_warden.ask(wire::Vouch{path}).value_or(wire::Vouch::Reply()).isUnchanged;
}

const Content *Guard::held(const std::string &path) const
{
    const auto found = m_held.find(path);
    return found == m_held.end() ? nullptr : &found->second;
}

bool Guard::submit(int folder, const std::string &path, const Content &wanted)
{
    return submit(folder, path, wanted, {});
}

bool Guard::submit(int folder, const std::string &path, const Content &wanted, const Descriptor &draft)
{
    const std::string name = nameIn(path);
    const std::optional<Content> present = guard::contentAt(folder, name);
    if (!present || faccessat(folder, ".", W_OK, 0) != 0)
        return false;
    const Content before = !*present && m_removed.contains(path) ? m_removed[path] : *present;
    const auto verdict = m_warden.ask(wire::Judge{path, before, wanted});
    if (!verdict) {
        errno = EPERM;
        return false;
    }
    m_hasLeftovers = true;
    m_ledger.noteChanged(path);
    m_removed.erase(path);
    m_held.erase(path);
    guard::removeStandIn(folder, name);
    if (verdict->held && m_held.size() < maxRemembered) {
        m_held[path] = wanted;
        if (!verdict->content)
            guard::placeStandIn(folder, name, wanted.mode);
    }
    if (!wanted && before && before.bytes.size() <= wire::maxGuardedBytes && m_removed.size() < maxRemembered)
        m_removed[path] = before;
    if (m_removed.contains(path) && m_lost.size() < maxRemembered)
        m_lost.emplace(path, before);
    if (verdict->content == *present)
        return true;
    if (guard::isNamed(path, ".git") || guard::isNamed(path, "config"))
        m_unfinishedRepositories.insert(guard::isNamed(path, ".git") ? path : parentOf(path));
    // The draft itself has the inode and time that git has noted in its index.
    const auto link = [&](const char *temporary) {
        return linkat(AT_FDCWD, pathOf(*draft).c_str(), folder, temporary, AT_SYMLINK_FOLLOW) == 0;
    };
    return (draft && verdict->content == wanted && layout::replaceName(folder, name, link)) ||
           guard::place(folder, name, verdict->content);
}

void Guard::submitTaken(const std::string &path, const Content &content)
{
    m_removed.erase(path);
    submit(*openFolder(parentOf(path)), path, content);
}

Descriptor Guard::openDraft(int folder, const std::string &path, const Content &start, int flags)
{
    if (m_drafts.size() >= maxDrafts) {
        errno = EMFILE;
        return {};
    }
    Descriptor file(openat(folder, ".", O_TMPFILE | O_RDWR | O_CLOEXEC, 0600));
    // Network file systems have no nameless files.
    if (!file && errno == EOPNOTSUPP)
        file = Descriptor(memfd_create("draft", MFD_CLOEXEC));
    if (!file || !writeAll(*file, start.bytes))
        return {};
    Descriptor theirs(open(pathOf(*file).c_str(), flags | O_CLOEXEC));
    m_drafts.push_back({path, Descriptor(fcntl(folder, F_DUPFD_CLOEXEC, 0)),
                        Descriptor(open(pathOf(*file).c_str(), O_RDONLY | O_CLOEXEC))});
    m_hasLeftovers = true;
    fchmod(*file, start.mode);
    // The warden then knows of the stand-in, in case this guest is killed.
    if (!held(path) && !exists(path))
        m_warden.ask(wire::Judge{path});
    guard::placeStandIn(folder, nameIn(path), start.mode);
    return theirs;
}

void Guard::submitDrafts(bool commandEnded)
{
    for (Draft &draft : std::exchange(m_drafts, {})) {
        // The kernel grants this lease only when nobody has the file open or mapped for writing.
        const bool isClosed = fcntl(*draft.file, F_SETLEASE, F_RDLCK) == 0;
        if (!isClosed && (errno == EAGAIN || !commandEnded)) {
            m_drafts.push_back(std::move(draft));
            continue;
        }
        fcntl(*draft.file, F_SETLEASE, F_UNLCK);
        const std::string path =
            joined(layout::linkTarget(AT_FDCWD, pathOf(*draft.folder)), nameIn(draft.path));
        if (const std::optional<Content> wanted = guard::contentOf(*draft.file))
            submit(*draft.folder, path, *wanted, isClosed ? std::move(draft.file) : Descriptor());
    }
}

void Guard::followFolder(const std::string &from, const std::string &to)
{
    std::erase_if(m_removed, [&](const auto &entry) { return isWithin(entry.first, from); });
    if (m_lost.contains(joined(from, "config")))
        std::erase_if(m_lost, [&](const auto &entry) { return isWithin(entry.first, from); });
    std::erase_if(m_touched, [&](const std::string &folder) { return isWithin(folder, from); });
    for (const auto &[path, content] : std::map(m_held)) {
        if (!isWithin(path, from))
            continue;
        m_warden.ask(wire::Judge{path});
        m_held.erase(path);
        const std::string moved = joined(to, below(path, from));
        if (to.empty())
            continue;
        guard::removeStandIn(*openFolder(parentOf(moved)), nameIn(moved));
        if (m_code.guardsLink(moved))
            submitTaken(moved, content);
        else
            guard::place(*openFolder(parentOf(moved)), nameIn(moved), content);
        if (m_sources.contains(path))
            noteMoved(moved, path);
    }
}

void Guard::touch(const std::string &gitFolder, const std::string &part)
{
    if (m_touched.insert(joined(gitFolder, part)).second)
        m_warden.touch(gitFolder, part);
}

// The warden can ask git about a repository only once git has finished making it.
void Guard::announceRepositories()
{
    for (const std::string &entry : std::exchange(m_unfinishedRepositories, {})) {
        const bool isFolder = layout::isFolder(entry);
        const std::string folder = isFolder ? entry : layout::pointedTo(parentOf(entry), ".git", "gitdir:");
        if (exists(folder + "/HEAD") && (exists(folder + "/objects") || exists(folder + "/commondir")))
            m_warden.touch(folder);
        else
            m_unfinishedRepositories.insert(entry);
    }
}

void Guard::adoptRepository(const std::string &folder, const guard::Move &move)
{
    touch(folder, ".");
    const bool whole = layout::walk(*openFolder(folder), [&](const layout::WalkedName &entry) {
        const std::string path = joined(folder, entry.path);
        if (entry.type == DT_DIR)
            return guard::isNamed(entry.path.substr(0, entry.path.find('/')), "hooks");
        if (m_code.guards(path, move) && !m_code.guards(path)) {
            const std::optional<Content> content = guard::contentAt(entry.folder, entry.name);
            if (!content || unlinkat(entry.folder, entry.name.c_str(), 0) != 0)
                refuseWithErrno("guard", path);
            submitTaken(path, *content);
        }
        return false;
    });
    if (!whole)
        refuseWithErrno("guard", folder, EACCES);
}

void Guard::prepare(const std::string &path)
{
    if (!m_code.isInArea(path))
        return;
    m_ledger.noteChanged(path);
    if (guard::isNamed(path, "objects") || guard::isNamed(path, "refs")) {
        const guard::Move making{.to = path};
        if (guard::isRepository(parentOf(path), making) && !guard::isRepository(parentOf(path)))
            adoptRepository(parentOf(path), making);
    }
    if (const std::string folder = path.ends_with(".lock") ? "" : guard::gitFolderRecording(path);
        !folder.empty()) {
        const std::string part = below(path, folder);
        touch(folder, part.starts_with("refs/") ? part : part.substr(0, part.find('/')));
    }
}

} // namespace paddock::guest
