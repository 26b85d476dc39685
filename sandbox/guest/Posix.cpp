#include "sandbox/guest/Posix.h"

#include <array>
#include <cstring>
#include <fcntl.h>
#include <linux/openat2.h>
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

Descriptor checked(int fd, std::string_view action, std::string_view subject)
{
    if (fd < 0)
        refuseWithErrno(action, subject);
    return Descriptor(fd);
}

std::pair<Descriptor, Descriptor> socketPair(int type)
{
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, type | SOCK_CLOEXEC, 0, ends.data()) != 0)
        refuseWithErrno("make", "a socket");
    return {Descriptor(ends[0]), Descriptor(ends[1])};
}

Descriptor openBeneath(const Descriptor &folder, const std::string &relative, int flags, unsigned mode)
{
    const open_how how{.flags = static_cast<__u64>(flags | O_CLOEXEC),
                       .mode = mode,
                       .resolve = RESOLVE_BENEATH | RESOLVE_NO_SYMLINKS};
    const char *path = relative.empty() ? "." : relative.c_str();
    return Descriptor(static_cast<int>(syscall(SYS_openat2, *folder, path, &how, sizeof how)));
}

} // namespace paddock::guest
