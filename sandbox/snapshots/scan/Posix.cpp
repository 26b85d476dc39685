#include "sandbox/snapshots/scan/Posix.h"

#include <fcntl.h>
#include <system_error>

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
    auto names = layout::namesIn(folder);
    if (!names)
        throwSystemError("list", "a folder");
    return std::move(*names);
}

std::string readAt(int file, uint64_t offset, size_t size, std::string_view path)
{
    auto bytes = layout::readAt(file, offset, size);
    if (!bytes)
        throwSystemError("read", path);
    return std::move(*bytes);
}

void writeAll(int file, std::string_view bytes, std::string_view path)
{
    if (!layout::writeAll(file, bytes))
        throwSystemError("write", path);
}

} // namespace paddock::scan
