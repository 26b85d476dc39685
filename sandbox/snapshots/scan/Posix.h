#pragma once

#include "sandbox/layout/Descriptor.h"
#include "sandbox/layout/HostPaths.h"

#include <stdexcept>

namespace paddock::scan {

using layout::Descriptor;
using layout::joined;

// Snapshot code is blocking and deeply recursive, so it throws this one type. attempt() turns it into a
// Result where a worker hands back to core, and the scan service into a message.
struct Failure : std::runtime_error {
    using std::runtime_error::runtime_error;
};

// Stored or received data is not what it should be; trying again will not help.
struct Damage : Failure {
    using Failure::Failure;
};

constexpr auto diskIsFull = "The disk is full";
// Throws "Cannot <action> <path>: <errno in words>."
[[noreturn]] void throwSystemError(std::string_view action, std::string_view path);

// The one place where a path's symlinks are followed: the user chose it.
Descriptor openFolder(const std::string &path);
// Opens one name in a folder, and fails if it is a symlink.
Descriptor openSubfolder(int parent, const std::string &name);
// A folder below another, by way of no symlink.
Descriptor openBeneath(int top, const std::string &path);
// Whatever the modes beneath it are.
void removeWhole(int parent, const std::string &name);
int64_t nanoseconds(const timespec &time);
// As those of Descriptor.h, but they throw.
std::vector<std::string> namesIn(int folder);
std::string readAt(int file, uint64_t offset, size_t size, std::string_view path);
void writeAll(int file, std::string_view bytes, std::string_view path);

} // namespace paddock::scan
