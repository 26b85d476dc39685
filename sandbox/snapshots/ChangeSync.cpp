#include "sandbox/snapshots/ChangeSync.h"

#include "sandbox/snapshots/scan/Posix.h"

#include <fcntl.h>
#include <unistd.h>

namespace paddock::snapshots {

namespace {

// Past this many, one sync of the whole file system is cheaper than one for each.
constexpr int changesSyncedSingly = 64;

// False when there are too many.
bool syncSingly(Store &store, int folder, const Hash &before, const Hash &after, int &allowed)
{
    for (const auto &[name, old, now] : differences(store, before, after)) {
        if (--allowed < 0)
            return false;
        if (isKind(now, Kind::File)) {
            fsync(*scan::Descriptor(
                openat(folder, name.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC)));
        } else if (isKind(now, Kind::Folder)) {
            if (!syncSingly(store, *scan::openSubfolder(folder, name), folderOf(old), folderOf(now), allowed))
                return false;
        }
    }
    fsync(folder);
    return true;
}

} // namespace

void syncChanges(Store &store, const std::string &folder, const Hash &before, const Hash &after)
{
    const scan::Descriptor top = scan::openFolder(folder);
    if (int allowed = changesSyncedSingly; !syncSingly(store, *top, before, after, allowed))
        syncfs(*top);
}

} // namespace paddock::snapshots
