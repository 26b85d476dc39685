#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace paddock::scan {

// Snapshot code is blocking and deeply recursive, so it throws this one type. attempt() turns it into a
// Result where a worker hands back to core, and the scan service into a message.
struct Failure : std::runtime_error {
    using std::runtime_error::runtime_error;
};

// Stored or received data is not what it should be; trying again will not help.
struct Damage : Failure {
    using Failure::Failure;
};

// Throws "Cannot <action> <path>: <errno in words>."
[[noreturn]] void throwSystemError(std::string_view action, std::string_view path);

class Descriptor {
public:
    explicit Descriptor(int number = -1) : m_number(number) {}
    Descriptor(Descriptor &&other) noexcept : m_number(std::exchange(other.m_number, -1)) {}
    Descriptor &operator=(Descriptor other) noexcept
    {
        std::swap(m_number, other.m_number);
        return *this;
    }
    ~Descriptor();

    int operator*() const { return m_number; }
    explicit operator bool() const { return m_number >= 0; }

private:
    int m_number;
};

// The one place where a path's symlinks are followed: the user chose it.
Descriptor openFolder(const std::string &path);
// Opens one name in a folder, and fails if it is a symlink.
Descriptor openSubfolder(int parent, const std::string &name);
std::vector<std::string> namesIn(int folder);

// Shorter than `size` only at the end of the file.
std::string readAt(int file, uint64_t offset, size_t size, std::string_view path);
void writeAll(int file, std::string_view bytes, std::string_view path);

std::string joinPath(std::string_view folder, std::string_view name);

} // namespace paddock::scan
