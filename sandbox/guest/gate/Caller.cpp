#include "sandbox/guest/gate/Caller.h"

#include <algorithm>
#include <climits>
#include <fcntl.h>
#include <linux/magic.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>
#include <sys/vfs.h>
#include <unistd.h>

namespace paddock::guest {

namespace {

constexpr size_t pageBytes = 4096;

Descriptor opened(long result)
{
    return Descriptor(static_cast<int>(orFail(result)));
}

std::string nameOf(const Descriptor &file)
{
    return layout::linkTarget(AT_FDCWD, pathOf(*file));
}

bool isSame(const Descriptor &left, const Descriptor &right)
{
    struct stat one{};
    struct stat other{};
    return fstat(*left, &one) == 0 && fstat(*right, &other) == 0 && one.st_dev == other.st_dev &&
           one.st_ino == other.st_ino;
}

bool isInProc(const Descriptor &folder)
{
    struct statfs system{};
    return fstatfs(*folder, &system) == 0 && system.f_type == PROC_SUPER_MAGIC;
}

// The kernel would let the guest into its own memory and descriptors.
void keepOutOfGuest(const std::string &path)
{
    const Strings names = path.starts_with("/proc/") ? layout::split(path, '/') : Strings();
    if (names.size() > 2 && access(("/proc/self/task/" + names[1]).c_str(), F_OK) == 0)
        throw CallFailed{EACCES};
}

void pushNames(Strings &pending, const std::string &path)
{
    const Strings names = layout::split(path, '/');
    pending.insert(pending.end(), names.rbegin(), names.rend());
}

// For a file that was reached through a descriptor, and not by a name in a folder.
Place placeFor(Descriptor file)
{
    Place place{.file = std::move(file)};
    orFail(fstat(*place.file, &place.status));
    place.path = nameOf(place.file);
    keepOutOfGuest(place.path);
    constexpr std::string_view unlinked = " (deleted)";
    if (place.path.starts_with('/')) {
        static const Descriptor root(open("/", O_PATH | O_CLOEXEC));
        Descriptor folder = openBeneath(root, layout::parentOf(place.path).substr(1), O_PATH);
        place.name = layout::nameIn(place.path);
        if (isSame(Descriptor(openat(*folder, place.name.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC)),
                   place.file))
            place.folder = std::move(folder);
        else if (place.path.ends_with(unlinked))
            place.path.resize(place.path.size() - unlinked.size());
    }
    return place;
}

} // namespace

void Place::requireFile() const
{
    if (!file)
        throw CallFailed{ENOENT};
}

void Place::look()
{
    file = Descriptor(openat(*folder, name.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC));
    if (file)
        orFail(fstat(*file, &status));
    else if (errno != ENOENT)
        throw CallFailed();
}

std::string Caller::procPath(const std::string &entry) const
{
    return "/proc/" + std::to_string(m_notice.pid) + '/' + entry;
}

std::string Caller::bytes(int index, size_t size) const
{
    std::string copy(size, '\0');
    const iovec local{copy.data(), size};
    const iovec remote{reinterpret_cast<void *>(argument(index)), size};
    if (size > 0 &&
        std::cmp_not_equal(orFail(process_vm_readv(m_notice.pid, &local, 1, &remote, 1, 0)), size))
        throw CallFailed{EFAULT};
    return copy;
}

std::string Caller::text(int index) const
{
    std::string copy;
    // A page at a time, since the one after the text's end may not be mapped.
    for (uint64_t address = argument(index); copy.size() < PATH_MAX;) {
        char page[pageBytes];
        const iovec local{page, pageBytes - address % pageBytes};
        const iovec remote{reinterpret_cast<void *>(address), local.iov_len};
        const std::string_view piece(page, orFail(process_vm_readv(m_notice.pid, &local, 1, &remote, 1, 0)));
        const size_t end = piece.find('\0');
        copy += piece.substr(0, end);
        if (end != std::string_view::npos && copy.size() < PATH_MAX)
            return copy;
        address += piece.size();
    }
    throw CallFailed{ENAMETOOLONG};
}

long Caller::statusField(std::string_view name, int base) const
{
    const std::string status =
        readChunk(*opened(open(procPath("status").c_str(), O_RDONLY | O_CLOEXEC))).value_or("");
    const size_t found = status.find(name);
    if (found == std::string::npos)
        throw CallFailed{ESRCH};
    return std::strtol(&status[found + name.size()], nullptr, base);
}

mode_t Caller::creationMask() const
{
    return statusField("\nUmask:", 8);
}

std::string Caller::program() const
{
    return layout::linkTarget(AT_FDCWD, procPath("exe"));
}

Descriptor Caller::openOwn(const std::string &entry) const
{
    Descriptor file(open(procPath(entry).c_str(), O_PATH | O_CLOEXEC));
    if (!file)
        throw CallFailed{errno == ENOENT ? EBADF : errno};
    // Otherwise the thread has gone, and its number may be another's by now.
    if (!isWaiting())
        throw CallFailed{ESRCH};
    return file;
}

Descriptor Caller::borrow(int descriptor) const
{
    const Descriptor process = opened(syscall(SYS_pidfd_open, statusField("\nTgid:", 10), 0));
    if (!isWaiting())
        throw CallFailed{ESRCH};
    return opened(syscall(SYS_pidfd_getfd, *process, descriptor, 0));
}

Descriptor Caller::openTerminal(int flags) const
{
    // "pid (name) state parent group session terminal ...", where the name may hold anything.
    const std::string status = layout::smallFile(procPath("stat"));
    const Strings fields = layout::split(status.substr(status.rfind(')') + 1), ' ');
    const dev_t device = fields.size() > 4 ? std::strtoul(fields[4].c_str(), nullptr, 10) : 0;
    if (device == 0)
        throw CallFailed{ENXIO};
    return opened(open(("/dev/pts/" + std::to_string(minor(device))).c_str(), flags));
}

Place Caller::placeOf(int descriptor) const
{
    return placeFor(openOwn(descriptor == AT_FDCWD ? "cwd" : "fd/" + std::to_string(descriptor)));
}

Place Caller::place(int folder, const std::string &path, Last last) const
{
    if (path.empty())
        throw CallFailed{ENOENT};
    const std::string start = path.starts_with('/') ? "root"
                              : folder == AT_FDCWD  ? "cwd"
                                                    : "fd/" + std::to_string(folder);
    Place place = followFrom(openOwn(start), path, last);
    if (place.wantsFolder && place.file && !place.isFolder())
        throw CallFailed{ENOTDIR};
    return place;
}

// Name by name, since /proc/self, which /dev/stdout leads through, must mean the command and not the guest.
Place Caller::followFrom(Descriptor start, const std::string &path, Last last) const
{
    Place place{.folder = std::move(start), .wantsFolder = path.ends_with('/')};
    Strings pending;
    pushNames(pending, path);
    for (int links = 0;;) {
        place.name = pending.empty() ? "." : std::move(pending.back());
        if (!pending.empty())
            pending.pop_back();
        if (place.name == ".." && isSame(place.folder, openOwn("root")))
            place.name = ".";
        place.look();
        if (!place.isLink() || (pending.empty() && last == Last::Keep)) {
            if (pending.empty())
                break;
            place.requireFile();
            place.folder = std::move(place.file);
            continue;
        }
        if (++links > layout::maxLinks)
            throw CallFailed{ELOOP};
        const std::string inProc = isInProc(place.folder) ? nameOf(place.folder) : "";
        if (inProc == "/proc" && (place.name == "self" || place.name == "thread-self")) {
            pushNames(pending, std::to_string(statusField("\nTgid:", 10)) +
                                   (place.name == "self" ? "" : "/task/" + std::to_string(m_notice.pid)));
        } else if (!inProc.empty() && inProc != "/proc") {
            keepOutOfGuest(joined(inProc, place.name));
            place.folder = opened(openat(*place.folder, place.name.c_str(), O_PATH | O_CLOEXEC));
            if (pending.empty())
                return placeFor(std::move(place.folder));
        } else {
            const std::string target = layout::linkTarget(*place.file, "");
            place.wantsFolder = place.wantsFolder || (pending.empty() && target.ends_with('/'));
            pushNames(pending, target);
            if (target.starts_with('/'))
                place.folder = openOwn("root");
        }
    }
    // The file's own name has the letter case that is on disk.
    place.path = nameOf(place.file ? place.file : place.folder);
    if (!place.file && !place.path.empty())
        place.path = joined(place.path, place.name);
    keepOutOfGuest(place.path);
    return place;
}

void Caller::tell(const std::string &text) const
{
    const Descriptor stream = borrow(STDERR_FILENO);
    // A full pipe would hold up the gate.
    if (pollfd writable{*stream, POLLOUT}; poll(&writable, 1, 0) > 0)
        writeAll(*stream, "paddock: " + text.substr(0, PIPE_BUF - 16) + '\n');
}

bool Caller::isWaiting() const
{
    return ioctl(m_listener, SECCOMP_IOCTL_NOTIF_ID_VALID, &m_notice.id) == 0;
}

void Caller::send(long value, int error) const
{
    seccomp_notif_resp response{.id = m_notice.id, .val = value, .error = -error};
    ioctl(m_listener, SECCOMP_IOCTL_NOTIF_SEND, &response);
}

void Caller::fail(int error) const
{
    send(0, error);
}

void Caller::answer(Outcome outcome) const
{
    if (outcome.file) {
        seccomp_notif_addfd addition{.id = m_notice.id,
                                     .srcfd = static_cast<uint32_t>(*outcome.file),
                                     .newfd_flags = outcome.closeOnExec ? O_CLOEXEC : 0U};
        outcome.value = orFail(ioctl(m_listener, SECCOMP_IOCTL_NOTIF_ADDFD, &addition));
        // Before the command goes on: a file that is still open for writing cannot be run.
        outcome.file = {};
    }
    send(outcome.value, 0);
}

} // namespace paddock::guest
