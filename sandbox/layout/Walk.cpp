#include "sandbox/layout/Walk.h"

#include "sandbox/layout/Descriptor.h"
#include "sandbox/layout/HostPaths.h"

#include <climits>
#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

namespace paddock::layout {

namespace {

// Listed in full first, so that the visitor may change the folder.
bool list(int folder, const std::string &path, std::vector<WalkedName> &names)
{
    alignas(dirent64) char buffer[16 << 10];
    for (ssize_t size = 0; (size = getdents64(folder, buffer, sizeof buffer)) != 0;) {
        if (size < 0)
            return false;
        for (ssize_t offset = 0; offset < size;) {
            const auto *entry = reinterpret_cast<const dirent64 *>(buffer + offset);
            offset += entry->d_reclen;
            const std::string name = entry->d_name;
            struct stat status{};
            if (entry->d_type == DT_UNKNOWN)
                fstatat(folder, entry->d_name, &status, AT_SYMLINK_NOFOLLOW);
            const uint8_t type = entry->d_type == DT_UNKNOWN ? IFTODT(status.st_mode) : entry->d_type;
            if (name != "." && name != "..")
                names.push_back({folder, joined(path, name), name, type, entry->d_ino});
        }
    }
    return true;
}

bool walkBeneath(int parent, const char *name, const std::string &path,
                 const std::function<bool(const WalkedName &)> &visit)
{
    const Descriptor folder(openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
    std::vector<WalkedName> names;
    bool whole = folder && path.size() < PATH_MAX && list(*folder, path, names);
    for (const WalkedName &entry : names) {
        if (visit(entry) && entry.type == DT_DIR)
            whole = walkBeneath(*folder, entry.name.c_str(), entry.path, visit) && whole;
    }
    return whole;
}

} // namespace

bool walk(int folder, const std::function<bool(const WalkedName &)> &visit)
{
    return walkBeneath(folder, ".", {}, visit);
}

} // namespace paddock::layout
