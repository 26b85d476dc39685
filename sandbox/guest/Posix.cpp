#include "sandbox/guest/Posix.h"

#include <array>
#include <cstring>
#include <fcntl.h>
#include <linux/openat2.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace paddock::guest {

void refuse(std::string message, wire::Failure::Kind kind)
{
    throw Refusal({std::move(message), kind});
}

void refuseWithErrno(std::string_view action, std::string_view subject, int error)
{
    const char *reason = error == ENOSYS ? "the sandbox needs Linux 5.6 or later" : strerrordesc_np(error);
    refuse("Cannot " + std::string(action) + ' ' + std::string(subject) + ": " + (reason ? reason : "?") +
               '.',
           error == ENOENT ? wire::Failure::Kind::NotFound : wire::Failure::Kind::Failed);
}

Fd &Fd::operator=(Fd &&other) noexcept
{
    const Fd old(std::exchange(m_fd, std::exchange(other.m_fd, -1)));
    return *this;
}

Fd::~Fd()
{
    const int error = errno;
    if (m_fd >= 0)
        close(m_fd);
    errno = error;
}

void Fd::makeNonBlocking() const
{
    fcntl(m_fd, F_SETFL, fcntl(m_fd, F_GETFL) | O_NONBLOCK);
}

Fd checked(int fd, std::string_view action, std::string_view subject)
{
    if (fd < 0)
        refuseWithErrno(action, subject);
    return Fd(fd);
}

std::pair<Fd, Fd> socketPair(int type)
{
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, type | SOCK_CLOEXEC, 0, ends.data()) != 0)
        refuseWithErrno("make", "a socket");
    return {Fd(ends[0]), Fd(ends[1])};
}

Fd openBeneath(const Fd &folder, const std::string &relative, int flags, unsigned mode)
{
    const open_how how{.flags = static_cast<__u64>(flags | O_CLOEXEC),
                       .mode = mode,
                       .resolve = RESOLVE_BENEATH | RESOLVE_NO_SYMLINKS};
    const char *path = relative.empty() ? "." : relative.c_str();
    return Fd(static_cast<int>(syscall(SYS_openat2, folder.get(), path, &how, sizeof how)));
}

std::string pathOf(const Fd &fd)
{
    return "/proc/self/fd/" + std::to_string(fd.get());
}

bool writeAll(int fd, std::string_view bytes)
{
    while (!bytes.empty()) {
        const ssize_t count = write(fd, bytes.data(), bytes.size());
        if (count >= 0) {
            bytes.remove_prefix(count);
        } else if (errno == EAGAIN) {
            pollfd writable{fd, POLLOUT};
            poll(&writable, 1, -1);
        } else if (errno != EINTR) {
            return false;
        }
    }
    return true;
}

std::optional<std::string> readChunk(int fd, size_t maxBytes)
{
    std::array<char, wire::chunkBytes> buffer;
    const ssize_t count = read(fd, buffer.data(), std::min(buffer.size(), maxBytes));
    if (count < 0 && (errno == EAGAIN || errno == EINTR))
        return std::nullopt;
    return std::string(buffer.data(), std::max<ssize_t>(count, 0));
}

} // namespace paddock::guest
