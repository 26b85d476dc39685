#include "sandbox/guard/Content.h"

#include "sandbox/layout/Descriptor.h"
#include "sandbox/layout/HostPaths.h"

#include <algorithm>
#include <cerrno>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace paddock::guard {

using layout::Descriptor;

std::optional<Content> contentOf(int file)
{
    struct stat status{};
    if (fstat(file, &status) != 0)
        return std::nullopt;
    auto bytes = layout::readAt(file, 0, std::min<uint64_t>(status.st_size, wire::maxGuardedBytes + 1));
    if (!bytes)
        return std::nullopt;
    return Content{Content::Kind::File, status.st_mode & 0777, std::move(*bytes)};
}

std::optional<Content> contentAt(int folder, const std::string &name)
{
    const Descriptor found(openat(folder, name.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC));
    struct stat status{};
    if (!found || fstat(*found, &status) != 0)
        return errno == ENOENT || errno == ENOTDIR ? std::optional(Content()) : std::nullopt;
    if (S_ISLNK(status.st_mode))
        return Content{Content::Kind::Link, 0, layout::linkTarget(*found, "")};
    if (!S_ISREG(status.st_mode))
        return Content();
    return contentOf(*Descriptor(open(layout::pathOf(*found).c_str(), O_RDONLY | O_CLOEXEC)));
}

std::optional<Content> contentAt(const std::string &path)
{
    return contentAt(AT_FDCWD, path);
}

bool place(int folder, const std::string &name, const Content &content)
{
    if (!content)
        return unlinkat(folder, name.c_str(), 0) == 0 || errno == ENOENT;
    return layout::replaceName(folder, name, [&](const char *draft) {
        if (content.kind == Content::Kind::Link)
            return symlinkat(content.bytes.c_str(), folder, draft) == 0;
        const Descriptor file(openat(folder, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
        return file && layout::writeAll(*file, content.bytes) && fchmod(*file, content.mode & 0777) == 0;
    });
}

void placeStandIn(int folder, const std::string &name, uint32_t mode)
{
    if (mknodat(folder, name.c_str(), S_IFSOCK, 0) == 0)
        fchmodat(folder, name.c_str(), mode & 0666, 0);
}

void removeStandIn(int folder, const std::string &name)
{
    struct stat status{};
    if (fstatat(folder, name.c_str(), &status, AT_SYMLINK_NOFOLLOW) == 0 && S_ISSOCK(status.st_mode))
        unlinkat(folder, name.c_str(), 0);
}

} // namespace paddock::guard
