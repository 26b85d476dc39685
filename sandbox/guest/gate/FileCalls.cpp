#include "sandbox/guest/gate/FileCalls.h"

#include <fcntl.h>
#include <sys/sysmacros.h>
#include <sys/xattr.h>
#include <unistd.h>

namespace paddock::guest {

namespace {

using Last = Caller::Last;

// The guest opens for the command: it takes no terminal, and its own children inherit nothing.
constexpr int ownFlags = O_NOCTTY | O_CLOEXEC;
constexpr int nameFlags = O_CREAT | O_EXCL | O_NOFOLLOW;
constexpr size_t maxLastMade = 64;

Descriptor reopened(const Descriptor &file, int flags, mode_t mode = 0)
{
    return Descriptor(
        static_cast<int>(orFail(open(pathOf(*file).c_str(), (flags & ~nameFlags) | ownFlags, mode))));
}

// A writer looks for a reader in turns, so that nothing is left waiting when its command is killed.
Descriptor openPipe(const Caller &caller, const Descriptor &pipe, int flags)
{
    if ((flags & O_ACCMODE) != O_WRONLY)
        return reopened(pipe, flags);
    for (; caller.isWaiting(); usleep(1000)) {
        Descriptor file(open(pathOf(*pipe).c_str(), O_WRONLY | O_NONBLOCK | ownFlags));
        if (!file && errno == ENXIO)
            continue;
        orFail(file ? fcntl(*file, F_SETFL, flags) : -1);
        return file;
    }
    throw CallFailed{EINTR};
}

Outcome openExisting(const Caller &caller, Place place, int flags)
{
    const bool closeOnExec = (flags & O_CLOEXEC) != 0;
    if (S_ISCHR(place.status.st_mode) && place.status.st_rdev == makedev(5, 0))
        return {.file = caller.openTerminal((flags & ~nameFlags) | ownFlags), .closeOnExec = closeOnExec};
    if (!S_ISFIFO(place.status.st_mode) || (flags & O_NONBLOCK) != 0 || place.path.starts_with("pipe:"))
        return {.file = reopened(place.file, flags), .closeOnExec = closeOnExec};
    return {.waits = [=, pipe = std::make_shared<Descriptor>(std::move(place.file))] {
        return Outcome{.file = openPipe(caller, *pipe, flags), .closeOnExec = closeOnExec};
    }};
}

// Git writes an object once, under another name, and trusts it from then on.
bool isGitObject(const Place &place)
{
    const std::string objects = layout::parentOf(layout::parentOf(place.path));
    const std::string &name = place.name;
    return name.size() >= 38 &&
           (name.find('.') == name.npos || name.ends_with(".pack") || name.ends_with(".idx")) &&
           guard::isNamed(objects, "objects") && guard::isRepository(layout::parentOf(objects));
}

} // namespace

FileCalls::FileCalls(const wire::Hello &hello, Guard &guard)
    : m_guard(guard),
      m_links(guard, hello.areas),
      m_tree(hello.tree),
      m_homeName(hello.homeName),
      m_fileBytes(hello.fileBytes)
{
}

bool FileCalls::isGuarded(const Place &place) const
{
    const Content *held = m_guard.held(place.path);
    return place.folder && !place.isFolder() &&
           (held ||
            (place.isLink() ? m_guard.code().guardsLink(place.path) : m_guard.code().guards(place.path)));
}

// Git reads a tracked file again whenever its times are in doubt, and gives up if it cannot.
bool FileCalls::mayRead(const Caller &caller, const Place &place) const
{
    if (m_guard.unreadable().isEmpty() || (!place.path.empty() && !m_guard.unreadable().covers(place.path)))
        return true;
    return guard::isNamed(caller.program(), "git") && m_guard.code().isInArea(place.path) &&
           m_guard.isUnchanged(place.path);
}

bool FileCalls::exists(const Place &place) const
{
    return place.file || m_guard.held(place.path);
}

Content FileCalls::contentOf(const Place &place) const
{
    if (const Content *held = m_guard.held(place.path))
        return *held;
    const auto content = place.isRegular() ? guard::contentOf(*reopened(place.file, O_RDONLY))
                                           : guard::contentAt(*place.folder, place.name);
    if (!content || (place.file && !*content))
        throw CallFailed{content ? EPERM : errno};
    if (content->bytes.size() > wire::maxGuardedBytes)
        throw CallFailed{EFBIG};
    return *content;
}

void FileCalls::submit(const Place &place, const Content &content)
{
    if (!m_guard.submit(*place.folder, place.path, content))
        throw CallFailed();
}

void FileCalls::prepare(const Place &place)
{
    if (place.path.empty())
        throw CallFailed{ENAMETOOLONG};
    m_guard.prepare(place.path);
}

void FileCalls::prepareNew(const Place &place)
{
    if (exists(place) || place.wantsFolder)
        throw CallFailed{exists(place) ? EEXIST : ENOENT};
    prepare(place);
}

void FileCalls::prepareSpecial(const Place &place)
{
    prepareNew(place);
    // Git on the host would wait for ever at a pipe.
    if (isGuarded(place) || guard::isNamed(place.path, ".gitattributes") ||
        guard::isNamed(place.path, ".gitignore") ||
        (m_guard.code().isInArea(place.path) && !guard::gitFolderRecording(place.path).empty()))
        throw CallFailed{EPERM};
}

Outcome FileCalls::open(const Caller &caller, int folder, const std::string &path, int flags, mode_t mode)
{
    const bool mustBeNew = (flags & (O_CREAT | O_EXCL)) == (O_CREAT | O_EXCL);
    const bool follows =
        (path.ends_with('/') && (flags & O_CREAT) == 0) || !(mustBeNew || (flags & O_NOFOLLOW) != 0);
    Place place = caller.place(folder, path, follows ? Last::Follow : Last::Keep);
    if ((flags & O_CREAT) != 0 && place.wantsFolder)
        throw CallFailed{EISDIR};
    if (S_ISSOCK(place.status.st_mode) && isGuarded(place))
        place.file = {};
    if (mustBeNew && exists(place))
        throw CallFailed{EEXIST};
    if (place.isLink())
        throw CallFailed{(flags & O_DIRECTORY) != 0 ? ENOTDIR : ELOOP};
    if ((flags & O_CREAT) != 0 && place.isFolder())
        throw CallFailed{EISDIR};
    if ((flags & O_ACCMODE) != O_WRONLY && place.file && !place.isFolder() && !mayRead(caller, place))
        throw CallFailed{EACCES};

    if ((flags & O_TMPFILE) == O_TMPFILE) {
        place.requireFile();
        umask(caller.creationMask());
        return {.file = Descriptor(static_cast<int>(
                    orFail(::open(pathOf(*place.file).c_str(), (flags & ~O_NOFOLLOW) | ownFlags, mode)))),
                .closeOnExec = (flags & O_CLOEXEC) != 0};
    }
    if (!exists(place) && (flags & O_CREAT) == 0)
        throw CallFailed{ENOENT};
    const bool writes = (flags & O_ACCMODE) != O_RDONLY || (flags & O_TRUNC) != 0;
    if (!place.file && !writes && exists(place))
        throw CallFailed{ENXIO};
    if (place.file && !(writes && place.isRegular()))
        return openExisting(caller, std::move(place), flags);
    return openForWriting(caller, std::move(place), flags, mode);
}

Outcome FileCalls::openForWriting(const Caller &caller, Place place, int flags, mode_t mode)
{
    noteReachOutside(caller, place);
    refuseIfFrozen(caller, place);
    prepare(place);
    if (place.file && m_guard.code().isInArea(place.path)) {
        orFail(access(pathOf(*place.file).c_str(), W_OK));
        if (isGitObject(place))
            throw CallFailed{EACCES};
    }
    if (!exists(place)) {
        m_lastMade.emplace_front(caller.thread(), place.path);
        m_lastMade.resize(std::min(m_lastMade.size(), maxLastMade));
    }
    Outcome outcome{.closeOnExec = (flags & O_CLOEXEC) != 0};
    if (isGuarded(place)) {
        outcome.file = openDraft(caller, place, flags, mode);
    } else if (place.file) {
        m_links.detach(place, (flags & O_TRUNC) == 0);
        outcome.file = reopened(place.file, flags);
    } else {
        umask(caller.creationMask());
        outcome.file =
            Descriptor(openat(*place.folder, place.name.c_str(), flags | O_NOFOLLOW | ownFlags, mode));
    }
    if (!outcome.file)
        throw CallFailed();
    return outcome;
}

Descriptor FileCalls::openDraft(const Caller &caller, const Place &place, int flags, mode_t mode)
{
    Content start = exists(place) ? contentOf(place) : Content();
    if (start.kind != Content::Kind::File)
        start = {Content::Kind::File, mode & ~caller.creationMask() & 0777};
    if ((flags & O_TRUNC) != 0)
        start.bytes.clear();
    // A draft could be read back through its descriptor.
    if (!start.bytes.empty() && m_guard.unreadable().covers(place.path))
        throw CallFailed{EACCES};
    return m_guard.openDraft(*place.folder, place.path, start, flags & ~nameFlags);
}

void FileCalls::makeFolder(const Caller &caller, const Place &place, mode_t mode)
{
    if (exists(place))
        throw CallFailed{EEXIST};
    prepare(place);
    umask(caller.creationMask());
    orFail(mkdirat(*place.folder, place.name.c_str(), mode));
}

void FileCalls::makeNode(const Caller &caller, const Place &place, mode_t mode)
{
    prepareSpecial(place);
    if (S_ISCHR(mode) || S_ISBLK(mode))
        throw CallFailed{EPERM};
    umask(caller.creationMask());
    orFail(mknodat(*place.folder, place.name.c_str(), mode, 0));
}

void FileCalls::makeLink(const std::string &target, const Place &place)
{
    prepareNew(place);
    if (target.empty())
        throw CallFailed{ENOENT};
    // On the host, such a link would lead to files that nothing guards.
    if (m_guard.code().isInArea(place.path) &&
        ((!m_homeName.empty() && target.find(m_homeName) != std::string::npos) ||
         !guard::gitFolderRecording(place.path).empty()))
        throw CallFailed{EPERM};
    if (m_guard.code().guardsLink(place.path))
        submit(place, {Content::Kind::Link, 0, target});
    else
        orFail(symlinkat(target.c_str(), *place.folder, place.name.c_str()));
}

void FileCalls::makeHardLink(const Place &from, const Place &to)
{
    from.requireFile();
    if (from.path.empty() || m_guard.unreadable().covers(from.path))
        throw CallFailed{EACCES};
    if (!m_guard.frozen().why(from.path).empty() && !isGitObject(from))
        throw CallFailed{EXDEV};
    if (from.isLink() && m_guard.code().guardsLink(to.path))
        return makeLink(layout::linkTarget(*from.file, ""), to);
    if (!from.isRegular() && !m_guard.held(from.path))
        prepareSpecial(to);
    prepareNew(to);
    if (isGuarded(to))
        return submit(to, contentOf(from));
    orFail(linkat(AT_FDCWD, pathOf(*from.file).c_str(), *to.folder, to.name.c_str(), AT_SYMLINK_FOLLOW));
    m_links.noteLink(from, to);
}

void FileCalls::refuseIfFrozen(const Caller &caller, const Place &place) const
{
    if (const std::string why = place.file ? m_guard.frozen().why(place.path) : ""; !why.empty()) {
        caller.tell(why);
        throw CallFailed{EROFS};
    }
}

bool FileCalls::isKept(const Place &place) const
{
    return place.file && !place.name.ends_with(".lock") &&
           (m_guard.kept().covers(place.path) ||
            (place.isFolder() && m_guard.kept().leadsThrough(place.path)));
}

// Git only warns of a file that it cannot update. It would record the checkout as done, and the next commit
// would take that file's change back.
void FileCalls::noteReachOutside(const Caller &caller, const Place &place)
{
    if (m_tree.empty() || !isWithin(place.path, m_tree) || m_guard.code().isInArea(place.path) ||
        place.isFolder() || !guard::isNamed(caller.program(), "git") ||
        std::exchange(m_stoppedGit, caller.thread()) == caller.thread())
        return;
    caller.tell(
        below(place.path, m_tree) +
        " lies outside the workspace and is read-only, so git cannot finish. Files in the workspace may have "
        "changed already: see git status. The user can run this, or open the whole repository.");
}

void FileCalls::remove(const Caller &caller, const Place &place, int flags)
{
    noteReachOutside(caller, place);
    if (!exists(place))
        throw CallFailed{ENOENT};
    if (!place.isFolder() && isKept(place) && !m_guard.putsBack(place.path)) {
        // A repack goes on as if it had removed the old objects, which the host's own gc does later.
        if (isGitObject(place))
            return;
        throw CallFailed{EPERM};
    }
    if (isGitObject(place) && !m_guard.frozen().why(place.path).empty())
        return;
    if (!place.isFolder())
        refuseIfFrozen(caller, place);
    if (isGuarded(place) && (flags & AT_REMOVEDIR) == 0 &&
        (m_guard.held(place.path) || place.isRegular() || place.isLink()))
        return submit(place, {});
    m_guard.prepare(place.path);
    orFail(unlinkat(*place.folder, place.name.c_str(), flags));
    if (place.isFolder())
        m_guard.followFolder(place.path, {});
}

void FileCalls::setMode(Place place, mode_t mode)
{
    // The warden must be able to read a repository, and to take back what was done to it.
    if (m_guard.code().isInArea(place.path) && place.file &&
        (!guard::gitFolderRecording(place.path).empty() ||
         (place.isFolder() && guard::isRepository(place.path))))
        mode |= place.isFolder() ? S_IRWXU : S_IRUSR;
    if (!isGuarded(place) || place.isLink() || !exists(place))
        return setOther(std::move(place), [&](const char *path) { return chmod(path, mode); });
    Content content = contentOf(place);
    content.mode = mode & 0777;
    submit(place, content);
}

void FileCalls::setSize(Place place, off_t size)
{
    if (size < 0 || size > m_fileBytes)
        throw CallFailed{size < 0 ? EINVAL : EFBIG};
    if (!m_guard.frozen().why(place.path).empty())
        throw CallFailed{EROFS};
    prepare(place);
    if (!isGuarded(place) || !exists(place))
        return setOther(std::move(place), [&](const char *path) { return truncate(path, size); });
    Content content = contentOf(place);
    content.bytes.resize(std::min<size_t>(size, wire::maxGuardedBytes + 1));
    submit(place, content);
}

void FileCalls::setOther(Place place, const std::function<int(const char *)> &change)
{
    if (!place.file && exists(place))
        return;
    place.requireFile();
    if (place.path.empty())
        throw CallFailed{ENAMETOOLONG};
    m_guard.ledger().noteChanged(joined(place.path, "."));
    m_links.detach(place);
    orFail(change(pathOf(*place.file).c_str()));
}

void FileCalls::setTimes(Place place, const timespec *times)
{
    // Git renews the time of each object that it would write again, and a local clone shares whole packs.
    if (place.isRegular() && isGitObject(place))
        orFail(utimensat(AT_FDCWD, pathOf(*place.file).c_str(), nullptr, 0));
    else
        setOther(std::move(place), [&](const char *path) { return utimensat(AT_FDCWD, path, times, 0); });
}

void FileCalls::setAttribute(Place place, const std::string &name, const std::string &value, int flags)
{
    // An access list can make a file executable. Those who set one then fall back on its mode.
    if (isGuarded(place) && name.starts_with("system."))
        throw CallFailed{EOPNOTSUPP};
    setOther(std::move(place), [&](const char *path) {
        return setxattr(path, name.c_str(), value.data(), value.size(), flags);
    });
}

} // namespace paddock::guest
