#include "sandbox/snapshots/scan/Posix.h"

#include "sandbox/snapshots/scan/Tree.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <system_error>
#include <unistd.h>

namespace paddock::scan {

namespace {

void removeBeneath(int parent, const std::string &name, int depth)
{
    if (unlinkat(parent, name.c_str(), 0) == 0 || errno != EISDIR || depth > maxFolderDepth)
        return;
    fchmodat(parent, name.c_str(), S_IRWXU, AT_SYMLINK_NOFOLLOW);
    if (const Descriptor folder = openSubfolder(parent, name)) {
        for (const std::string &inner : namesIn(*folder))
            removeBeneath(*folder, inner, depth + 1);
    }
    unlinkat(parent, name.c_str(), AT_REMOVEDIR);
}

} // namespace

void throwSystemError(std::string_view action, std::string_view path)
{
    const int error = errno;
    std::string message = "Cannot ";
    message.append(action).append(" ").append(path).append(": ");
    message.append(std::generic_category().message(error)).append(".");
    if (error == ENOSPC || error == EDQUOT)
        message.append(" ")
            .append(diskIsFull)
            .append(": free some space, for example with `paddock gc`, and try again.");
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

Descriptor openBeneath(int top, const std::string &path)
{
    Descriptor folder = openSubfolder(top, ".");
    for (const std::string &name : layout::split(path, '/')) {
        expectWellFormed(isValidName(name));
        folder = openSubfolder(*folder, name);
    }
    return folder;
}

void removeWhole(int parent, const std::string &name)
{
    removeBeneath(parent, name, 0);
}

int64_t nanoseconds(const timespec &time)
{
    return static_cast<int64_t>(static_cast<uint64_t>(time.tv_sec) * 1'000'000'000 + time.tv_nsec);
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
