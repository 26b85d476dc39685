#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

// Open files, for the guest and the scanner alike. A function that fails leaves the cause in errno.
namespace paddock::layout {

class Descriptor {
public:
    Descriptor() = default;
    explicit Descriptor(int number) : m_number(number) {}
    Descriptor(Descriptor &&other) noexcept : m_number(std::exchange(other.m_number, -1)) {}
    Descriptor &operator=(Descriptor other) noexcept
    {
        std::swap(m_number, other.m_number);
        return *this;
    }
    ~Descriptor(); // keeps errno

    int operator*() const { return m_number; }
    explicit operator bool() const { return m_number >= 0; }

    void makeNonBlocking() const;

private:
    int m_number = -1;
};

// A path by which calls that take no descriptor reach this very file.
std::string pathOf(int file);

std::optional<std::vector<std::string>> namesIn(int folder); // sorted
// Shorter than `size` only at the end of the file.
std::optional<std::string> readAt(int file, uint64_t offset, size_t size);
// One read of at most 64 KiB: empty at the end or after an error, nothing when it is to be tried again.
std::optional<std::string> readChunk(int file, size_t maxBytes = SIZE_MAX);
bool writeAll(int file, std::string_view bytes);
// Empty for anything but a symlink.
std::string linkTarget(int folder, const std::string &name);
// Has `make` create a file under a draft name in the folder, and renames that over `name`.
bool replaceName(int folder, const std::string &name, const std::function<bool(const char *draft)> &make);

} // namespace paddock::layout
