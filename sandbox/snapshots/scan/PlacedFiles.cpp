#include "sandbox/snapshots/scan/PlacedFiles.h"

#include "sandbox/layout/GitIndex.h"
#include "sandbox/layout/Walk.h"
#include "sandbox/snapshots/scan/Posix.h"
#include "sandbox/snapshots/scan/Tree.h"

#include <algorithm>
#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace paddock::scan {

namespace {

constexpr int64_t second = 1'000'000'000;

struct Newest {
    int64_t any = 0;
    int64_t built = 0; // of those that git does not track; Python's caches go by their own stamps
};

// Caches count too, which are in no snapshot.
Newest newestThatStays(int workspace, const std::vector<PlacedFile> &files)
{
    const Descriptor indexFile =
        Descriptor(openat(workspace, ".git/index", O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
    const auto index = layout::GitIndex::parse(
        layout::readAt(*indexFile, 0, std::max<off_t>(0, lseek(*indexFile, 0, SEEK_END))).value_or(""));
    std::set<std::string> tracked;
    for (const layout::GitIndex::Entry &entry : index.value_or(layout::GitIndex()).entries)
        tracked.insert(entry.path);
    std::set<std::string_view> placed;
    for (const PlacedFile &file : files)
        placed.insert(file.path);
    Newest newest;
    layout::walk(workspace, [&](const layout::WalkedName &entry) {
        struct stat status{};
        if (entry.type == DT_REG && !placed.contains(entry.path) &&
            fstatat(entry.folder, entry.name.c_str(), &status, AT_SYMLINK_NOFOLLOW) == 0) {
            newest.any = std::max(newest.any, nanoseconds(status.st_mtim));
            if (!tracked.contains(entry.path))
                newest.built = std::max(newest.built, nanoseconds(status.st_mtim));
        }
        return !isGitName(entry.name) && entry.name != pythonCacheName && !isDependencyName(entry.name);
    });
    return newest;
}

} // namespace

void setTimes(int workspace, std::vector<PlacedFile> files)
{
    const Newest newest =
        std::ranges::any_of(files, &PlacedFile::mayLookOld) ? newestThatStays(workspace, files) : Newest();
    timespec clock{};
    clock_gettime(CLOCK_REALTIME, &clock);
    int64_t now = nanoseconds(clock);
    int64_t last = 0;
    std::ranges::sort(files, {}, &PlacedFile::ownTime);
    for (const PlacedFile &file : files) {
        now += std::exchange(last, file.ownTime) != file.ownTime;
        int64_t time = file.mayLookOld && file.ownTime > 0 && file.ownTime < newest.any &&
                               newest.built <= file.replacedTime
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
