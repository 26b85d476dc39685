#include "sandbox/snapshots/scan/PlacedFiles.h"

#include "sandbox/layout/Walk.h"
#include "sandbox/snapshots/scan/Posix.h"
#include "sandbox/snapshots/scan/Tree.h"

#include <algorithm>
#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

namespace paddock::scan {

namespace {

constexpr int64_t second = 1'000'000'000;

// Caches count too, which are in no snapshot.
int64_t newestThatStays(int workspace, const std::vector<PlacedFile> &files)
{
    std::set<std::string_view> placed;
    for (const PlacedFile &file : files)
        placed.insert(file.path);
    int64_t newest = 0;
    layout::walk(workspace, [&](const layout::WalkedName &entry) {
        struct stat status{};
        if (entry.type == DT_REG && !placed.contains(entry.path) &&
            fstatat(entry.folder, entry.name.c_str(), &status, AT_SYMLINK_NOFOLLOW) == 0)
            newest = std::max(newest, nanoseconds(status.st_mtim));
        return !isGitName(entry.name) && !isDependencyName(entry.name);
    });
    return newest;
}

} // namespace

void setTimes(int workspace, std::vector<PlacedFile> files)
{
    const int64_t newest =
        std::ranges::any_of(files, &PlacedFile::mayLookOld) ? newestThatStays(workspace, files) : 0;
    timespec clock{};
    clock_gettime(CLOCK_REALTIME, &clock);
    int64_t now = nanoseconds(clock);
    int64_t last = 0;
    std::ranges::sort(files, {}, &PlacedFile::ownTime);
    for (const PlacedFile &file : files) {
        now += std::exchange(last, file.ownTime) != file.ownTime;
        int64_t time =
            file.mayLookOld && file.ownTime > 0 && file.ownTime < newest && newest <= file.replacedTime
                ? file.ownTime
                : now;
        // Python tells a source's versions apart by their size and their second.
        if (file.path.ends_with(".py") && time / second == file.replacedTime / second)
            time += second;
        const std::array<timespec, 2> times{{{0, UTIME_OMIT}, {time / second, time % second}}};
        utimensat(*openBeneath(workspace, layout::parentOf(file.path)), layout::nameIn(file.path).c_str(),
                  times.data(), AT_SYMLINK_NOFOLLOW);
    }
}

} // namespace paddock::scan
