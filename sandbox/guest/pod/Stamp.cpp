#include "sandbox/guest/pod/Stamp.h"
#include "sandbox/layout/GitIndex.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace paddock::guest::mirror {

namespace {

// 0 where the entries are not all that it says.
size_t digestOfStaged(std::string_view bytes)
{
    const auto index = layout::GitIndex::parse(bytes);
    if (!index || index->isPartial)
        return 0;
    std::string staged;
    for (const layout::GitIndex::Entry &entry : index->entries)
        staged += entry.meaning() + entry.path + '\0';
    return std::hash<std::string>()(staged) | 1;
}

} // namespace

Stamp Stamp::of(const std::string &path)
{
    struct statx status{};
    if (statx(AT_FDCWD, path.c_str(), AT_SYMLINK_NOFOLLOW, STATX_BASIC_STATS | STATX_BTIME, &status) != 0)
        return {};
    const auto nanoseconds = [](const statx_timestamp &time) { return time.tv_sec * second + time.tv_nsec; };
    const Identity identity{status.stx_ino, nanoseconds(status.stx_btime)};
    if (S_ISDIR(status.stx_mode))
        return {.mode = status.stx_mode, .identity = identity};
    Stamp stamp{status.stx_mode, int64_t(status.stx_size), nanoseconds(status.stx_mtime),
                nanoseconds(status.stx_ctime), identity};
    if (S_ISREG(stamp.mode) && (path == ".git/index" || path.ends_with("/.git/index"))) {
        const Descriptor file(open(path.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK));
        stamp.staged = file ? digestOfStaged(layout::readAt(*file, 0, stamp.size).value_or("")) : 0;
    }
    return stamp;
}

bool Stamp::operator==(const Stamp &other) const
{
    const auto parts = [](const Stamp &one) {
        return std::tie(one.mode, one.size, one.modified, one.changed, one.identity);
    };
    return staged != 0 ? staged == other.staged : parts(*this) == parts(other);
}

void moveStamps(Stamps &stamps, const std::string &from, const std::string &to)
{
    Stamps moved;
    const auto move = [&](Stamps::iterator one) {
        moved[to + one->first.substr(from.size())] = one->second;
        return stamps.erase(one);
    };
    if (const auto folder = stamps.find(from); folder != stamps.end())
        move(folder);
    for (auto one = stamps.lower_bound(from + '/'); one != stamps.end() && isWithin(one->first, from);)
        one = move(one);
    stamps.merge(moved);
}

bool isCache(const std::string &folder)
{
    return folder == "__pycache__" || folder.ends_with("/__pycache__") ||
           access((folder + "/CACHEDIR.TAG").c_str(), F_OK) == 0;
}

std::optional<Strings> namesInFolder(const std::string &path)
{
    const Descriptor folder(open(joined(path, ".").c_str(), O_RDONLY | O_DIRECTORY));
    return folder ? layout::namesIn(*folder) : std::nullopt;
}

Strings foldersAbove(const std::string &path)
{
    Strings folders;
    for (size_t slash = path.find('/'); slash != std::string::npos; slash = path.find('/', slash + 1))
        folders.push_back(path.substr(0, slash));
    return folders;
}

} // namespace paddock::guest::mirror
