#include "sandbox/snapshots/scan/Posix.h"

#include <dirent.h>
#include <fcntl.h>
#include <memory>
#include <system_error>
#include <unistd.h>

namespace paddock::scan {

void throwSystemError(std::string_view action, std::string_view path)
{
    const int error = errno;
    std::string message = "Cannot ";
    message.append(action).append(" ").append(path).append(": ");
    message.append(std::generic_category().message(error)).append(".");
    if (error == ENOSPC || error == EDQUOT)
        message += " The disk is full: free some space, for example with `paddock gc`, and try again.";
    throw Failure(message);
}

Descriptor::~Descriptor()
{
    if (m_number >= 0)
        close(m_number);
}

Descriptor openFolder(const std::string &path)
{
    Descriptor folder(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    if (!folder)
        throwSystemError("open the folder", path);
    return folder;
}

Descriptor openSubfolder(int parent, const std::string &name)
{
    return Descriptor(openat(parent, name.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
}

std::vector<std::string> namesIn(int folder)
{
    const auto closeListing = [](DIR *listing) { closedir(listing); };
    const std::unique_ptr<DIR, decltype(closeListing)> listing(fdopendir(fcntl(folder, F_DUPFD_CLOEXEC, 0)));
    if (!listing)
        throwSystemError("list", "a folder");
    std::vector<std::string> names;
    while (true) {
        errno = 0;
        const dirent *entry = readdir(listing.get());
        if (!entry && errno != 0)
            throwSystemError("list", "a folder");
        if (!entry)
            return names;
        if (const std::string_view name = entry->d_name; name != "." && name != "..")
            names.emplace_back(name);
    }
}

std::string readAt(int file, uint64_t offset, size_t size, std::string_view path)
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
            throwSystemError("read", path);
    }
    bytes.resize(filled);
    return bytes;
}

void writeAll(int file, std::string_view bytes, std::string_view path)
{
    while (!bytes.empty()) {
        const ssize_t count = write(file, bytes.data(), bytes.size());
        if (count >= 0)
            bytes.remove_prefix(count);
        else if (errno != EINTR)
            throwSystemError("write", path);
    }
}

std::string joinPath(std::string_view folder, std::string_view name)
{
    std::string path(folder);
    if (!path.empty())
        path += '/';
    return path.append(name);
}

} // namespace paddock::scan
