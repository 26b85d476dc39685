#pragma once

#include "sandbox/layout/Descriptor.h"
#include "sandbox/layout/HostPaths.h"
#include "sandbox/protocol/Messages.h"

#include <cerrno>
#include <utility>

// In the guest a refused request is a thrown Refusal, which becomes the request's Failure frame.
namespace paddock::guest {

using layout::below;
using layout::Descriptor;
using layout::isWithin;
using layout::joined;
using layout::pathOf;
using layout::readChunk;
using layout::writeAll;
using wire::Strings;

struct Refusal : std::exception {
    explicit Refusal(wire::Failure why) : failure(std::move(why)) {}
    wire::Failure failure;
};

[[noreturn]] void refuse(std::string message, wire::Failure::Kind kind = wire::Failure::Kind::Failed);
// "Cannot ACTION SUBJECT: the system's reason."
[[noreturn]] void refuseWithErrno(std::string_view action, std::string_view subject, int error = errno);

// Takes over a system call's result, or refuses with its error.
Descriptor checked(int fd, std::string_view action, std::string_view subject);
std::pair<Descriptor, Descriptor> socketPair(int type);

// The kernel resolves `relative` beneath `folder`, and follows no symlink. Sets errno when it fails.
Descriptor openBeneath(const Descriptor &folder, const std::string &relative, int flags, unsigned mode = 0);
} // namespace paddock::guest
