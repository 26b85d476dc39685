#pragma once

#include "sandbox/layout/HostPaths.h"
#include "sandbox/protocol/Messages.h"

#include <cerrno>
#include <utility>

// In the guest a refused request is a thrown Refusal, which becomes the request's Failure frame.
namespace paddock::guest {

using layout::below;
using layout::isWithin;
using layout::joined;
using wire::Strings;

struct Refusal : std::exception {
    explicit Refusal(wire::Failure why) : failure(std::move(why)) {}
    wire::Failure failure;
};

[[noreturn]] void refuse(std::string message, wire::Failure::Kind kind = wire::Failure::Kind::Failed);
// "Cannot ACTION SUBJECT: the system's reason."
[[noreturn]] void refuseWithErrno(std::string_view action, std::string_view subject, int error = errno);

class Fd {
public:
    Fd() = default;
    explicit Fd(int fd) : m_fd(fd) {}
    Fd(Fd &&other) noexcept : m_fd(std::exchange(other.m_fd, -1)) {}
    Fd &operator=(Fd &&other) noexcept;
    ~Fd();

    int get() const { return m_fd; }
    explicit operator bool() const { return m_fd >= 0; }
    void makeNonBlocking() const;

private:
    int m_fd = -1;
};

// Takes over a system call's result, or refuses with its error.
Fd checked(int fd, std::string_view action, std::string_view subject);
std::pair<Fd, Fd> socketPair(int type);

// The kernel resolves `relative` beneath `folder`, and follows no symlink. Sets errno when it fails.
Fd openBeneath(const Fd &folder, const std::string &relative, int flags, unsigned mode = 0);
// A path by which calls that take no descriptor reach this very file.
std::string pathOf(const Fd &fd);

bool writeAll(int fd, std::string_view bytes);
// One read of at most wire::chunkBytes: empty at the end, nothing when it would block.
std::optional<std::string> readChunk(int fd, size_t maxBytes = wire::chunkBytes);

} // namespace paddock::guest
