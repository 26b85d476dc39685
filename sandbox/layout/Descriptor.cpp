#include "sandbox/layout/Descriptor.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <dirent.h>
#include <fcntl.h>
#include <memory>
#include <poll.h>
#include <sys/random.h>
#include <unistd.h>

namespace paddock::layout {

Descriptor::~Descriptor()
{
    const int error = errno;
    if (m_number >= 0)
        close(m_number);
    errno = error;
}

void Descriptor::makeNonBlocking() const
{
    fcntl(m_number, F_SETFL, fcntl(m_number, F_GETFL) | O_NONBLOCK);
}

std::string pathOf(int file)
{
    return "/proc/self/fd/" + std::to_string(file);
}

std::optional<std::vector<std::string>> namesIn(int folder)
{
    const auto closeListing = [](DIR *listing) { closedir(listing); };
    const std::unique_ptr<DIR, decltype(closeListing)> listing(fdopendir(fcntl(folder, F_DUPFD_CLOEXEC, 0)));
    if (!listing)
        return std::nullopt;
    rewinddir(listing.get()); // the copy shares the descriptor's position
    std::vector<std::string> names;
    for (errno = 0; const dirent *entry = readdir(listing.get()); errno = 0) {
        if (const std::string_view name = entry->d_name; name != "." && name != "..")
            names.emplace_back(name);
    }
    if (errno != 0)
        return std::nullopt;
    std::ranges::sort(names);
    return names;
}

std::optional<std::string> readAt(int file, uint64_t offset, size_t size)
{
    std::string bytes(size, '\0');
    size_t filled = 0;
    while (filled < size) {
        const ssize_t count = pread(file, &bytes[filled], size - filled, static_cast<off_t>(offset + filled));
        if (count == 0)
            break;
        if (count > 0)
            filled += count;
        else if (errno != EINTR)
            return std::nullopt;
    }
    bytes.resize(filled);
    return bytes;
}

std::optional<std::string> readChunk(int file, size_t maxBytes)
{
    std::array<char, 64 << 10> buffer;
    const ssize_t count = read(file, buffer.data(), std::min(buffer.size(), maxBytes));
    if (count < 0 && (errno == EAGAIN || errno == EINTR))
        return std::nullopt;
    return std::string(buffer.data(), std::max<ssize_t>(count, 0));
}

bool writeAll(int file, std::string_view bytes)
{
    while (!bytes.empty()) {
        const ssize_t count = write(file, bytes.data(), bytes.size());
        if (count >= 0) {
            bytes.remove_prefix(count);
        } else if (errno == EAGAIN) {
            pollfd writable{file, POLLOUT};
            poll(&writable, 1, -1);
        } else if (errno != EINTR) {
            return false;
        }
    }
    return true;
}

std::string linkTarget(int folder, const std::string &name)
{
    std::array<char, PATH_MAX> buffer;
    const ssize_t length = readlinkat(folder, name.c_str(), buffer.data(), buffer.size());
    return {buffer.data(), static_cast<size_t>(std::max<ssize_t>(length, 0))};
}

bool replaceName(int folder, const std::string &name, const std::function<bool(const char *)> &make)
{
    uint64_t unique = 0;
    if (getrandom(&unique, sizeof unique, GRND_INSECURE) < 0)
        return false;
    const std::string draft = ".paddock-write-" + std::to_string(unique);
    if (make(draft.c_str()) && renameat(folder, draft.c_str(), folder, name.c_str()) == 0)
        return true;
    const int error = errno;
    unlinkat(folder, draft.c_str(), 0);
    errno = error;
    return false;
}

} // namespace paddock::layout
