#include "sandbox/snapshots/scan/Glances.h"

#include <algorithm>
#include <atomic>
#include <fcntl.h>
#include <mutex>
#include <sys/stat.h>
#include <thread>

namespace paddock::scan {

namespace {

constexpr unsigned maxThreads = 8;
constexpr size_t namesPerThread = 2000;

struct Target {
    Folder *folder;
    std::string path;
    bool sharesFiles;
};

size_t listTargets(const Target &target, std::vector<Target> &targets)
{
    Folder &folder = *target.folder;
    folder.glance.reset();
    size_t names = folder.summary ? folder.summary->stamps.size() : 0;
    if (folder.summary && folder.written.empty())
        targets.push_back(target);
    for (const auto &[name, inner] : folder.subfolders)
        names += listTargets({inner.get(), joined(target.path, name),
                              target.sharesFiles || isGitName(name) || isDependencyName(name)},
                             targets);
    return names;
}

} // namespace

uint64_t stampOf(const struct stat &info)
{
    uint64_t stamp = 0;
    for (const uint64_t part :
         std::array<uint64_t, 5>{info.st_ino, static_cast<uint64_t>(info.st_size),
                                 static_cast<uint64_t>(nanoseconds(info.st_mtim)),
                                 static_cast<uint64_t>(nanoseconds(info.st_ctim)), info.st_mode}) {
        stamp = (stamp ^ part) * 0x9e3779b97f4a7c15;
        stamp ^= stamp >> 29;
    }
    return stamp | 1;
}

uint64_t digestOf(std::string_view text, uint64_t stamp)
{
    const uint64_t mixed = (std::hash<std::string_view>()(text) ^ stamp) * 0xd6e8feb86659fd93;
    return (mixed ^ (mixed >> 32)) * 0x9e3779b97f4a7c15;
}

std::unique_ptr<Glance> glanceAt(int folder, uint64_t maxFileBytes, bool sharesFiles)
{
    struct stat info{};
    auto names = layout::namesIn(folder);
    if (!names || fstat(folder, &info) != 0)
        return nullptr;
    auto glance = std::make_unique<Glance>(Glance{.identity = {info.st_dev, info.st_ino}});
    for (std::string &name : *names) {
        if (fstatat(folder, name.c_str(), &info, AT_SYMLINK_NOFOLLOW) == 0 && S_ISREG(info.st_mode) &&
            std::cmp_less_equal(info.st_size, maxFileBytes) && (info.st_nlink < 2 || sharesFiles)) {
            glance->digest += digestOf(name, stampOf(info));
            ++glance->plainFiles;
        } else {
            glance->others.push_back(std::move(name));
        }
    }
    return glance;
}

void glanceAhead(Folder &root, int descriptor, uint64_t maxFileBytes,
                 const std::function<void(uint64_t)> &progress)
{
    std::vector<Target> targets;
    const size_t names = listTargets({&root, {}, false}, targets);
    std::atomic<size_t> next = 0;
    std::atomic<uint64_t> seen = 0;
    std::mutex watching;
    const auto takeNext = [&] {
        const size_t index = next++;
        if (index >= targets.size())
            return false;
        const auto &[folder, path, sharesFiles] = targets[index];
        try {
            const Descriptor opened = openBeneath(descriptor, path);
            if (const std::scoped_lock lock(watching); true)
                folder->watcher.watch(*folder, *opened);
            folder->glance = glanceAt(*opened, maxFileBytes, sharesFiles);
            seen += folder->summary->stamps.size();
        } catch (const Failure &) {
            folder->glance.reset(); // the scan finds out what became of it
        }
        return true;
    };
    std::vector<std::jthread> helpers;
    try {
        while (helpers.size() + 1 <
               std::min<size_t>({std::thread::hardware_concurrency(), maxThreads, names / namesPerThread}))
            helpers.emplace_back([&](const std::stop_token &stop) {
                while (!stop.stop_requested() && takeNext()) {
                }
            });
    } catch (const std::system_error &) {
        helpers.shrink_to_fit(); // fewer will do
    }
    for (uint64_t told = 0; !helpers.empty() && takeNext();) {
        if (seen >= told + namesPerThread)
            progress(told = seen);
    }
}

} // namespace paddock::scan
