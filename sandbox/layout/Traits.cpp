#include "sandbox/layout/Traits.h"

#include "sandbox/layout/Descriptor.h"
#include "sandbox/layout/HostPaths.h"

#include <algorithm>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

namespace paddock::layout {

namespace {

constexpr size_t blockBytes = 4096;

std::string sized(const auto &read)
{
    std::string bytes(std::max<ssize_t>(0, read(nullptr, 0)), '\0');
    if (!bytes.empty())
        bytes.resize(std::max<ssize_t>(0, read(bytes.data(), bytes.size())));
    return bytes;
}

} // namespace

bool isOwnersAttribute(std::string_view name)
{
    return name.starts_with("user.") || name.starts_with("system.posix_acl_");
}

Attributes attributesOf(int file)
{
    Attributes attributes;
    const auto list = [&](char *names, size_t size) { return flistxattr(file, names, size); };
    for (const std::string &name : split(sized(list), '\0')) {
        if (isOwnersAttribute(name))
            attributes[name] =
                sized([&](char *value, size_t size) { return fgetxattr(file, name.c_str(), value, size); });
    }
    return attributes;
}

void setAttributes(int file, const Attributes &attributes)
{
    const Attributes present = attributesOf(file);
    if (present == attributes)
        return;
    for (const auto &[name, value] : present)
        fremovexattr(file, name.c_str());
    for (const auto &[name, value] : attributes)
        fsetxattr(file, name.c_str(), value.data(), value.size(), 0);
}

bool hasHoles(int file, const struct stat &status)
{
    // A compressing file system also takes fewer blocks.
    if (status.st_blocks * 512 >= status.st_size)
        return false;
    const off_t hole = lseek(file, 0, SEEK_HOLE);
    return hole >= 0 && hole < status.st_size;
}

bool writeWithHoles(int file, std::string_view bytes)
{
    for (size_t at = 0; at < bytes.size(); at += blockBytes) {
        const std::string_view block = bytes.substr(at, blockBytes);
        if (block.find_first_not_of('\0') == block.npos ? lseek(file, std::ssize(block), SEEK_CUR) < 0
                                                        : !writeAll(file, block))
            return false;
    }
    return ftruncate(file, lseek(file, 0, SEEK_CUR)) == 0;
}

} // namespace paddock::layout
