#include "sandbox/snapshots/scan/FolderCopy.h"

#include "sandbox/layout/Repository.h"
#include "sandbox/layout/Traits.h"
#include "sandbox/snapshots/scan/Posix.h"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <fcntl.h>
#include <linux/fs.h>
#include <mutex>
#include <sys/ioctl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <thread>
#include <unistd.h>

namespace paddock::scan {

namespace {

constexpr unsigned maxThreads = 8;

// A folder and its copy, which gets its mode and times once all beneath it is there.
struct FolderPair {
    Descriptor from;
    Descriptor to;
    std::string path;
    bool takesLargeFiles = false;
    bool holdsObjects = false;
    std::shared_ptr<const FolderPair> parent;

    ~FolderPair()
    {
        if (struct stat status{}; parent && fstat(*from, &status) == 0) {
            layout::setAttributes(*to, layout::attributesOf(*from));
            fchmod(*to, status.st_mode & 07777);
            futimens(*to, std::array{status.st_atim, status.st_mtim}.data());
        }
    }
};
using Pair = std::shared_ptr<const FolderPair>;

class Copier {
public:
    Copier(std::string copy, const Rules &rules) : m_copy(std::move(copy)), m_rules(rules) {}

    std::vector<std::string> run(Descriptor source, bool isGitFolder)
    {
        fill(std::make_shared<FolderPair>(std::move(source), openFolder(m_copy), isGitFolder ? ".git" : "",
                                          isGitFolder));
        {
            std::vector<std::jthread> threads;
            for (unsigned count = std::clamp(std::thread::hardware_concurrency(), 2U, maxThreads); count > 0;
                 --count)
                threads.emplace_back([this] { work(); });
        }
        if (m_failure)
            throw Failure(*m_failure);
        std::ranges::sort(m_missing);
        return std::move(m_missing);
    }

private:
    // The deepest first, so that few folders are open at a time.
    void work()
    {
        for (std::unique_lock lock(m_mutex);;) {
            m_changed.wait(lock, [this] { return !m_waiting.empty() || m_busy == 0; });
            if (m_waiting.empty() || m_failure)
                return;
            auto [parent, name] = std::move(m_waiting.back());
            m_waiting.pop_back();
            ++m_busy;
            lock.unlock();
            std::optional<std::string> failure;
            try {
                copySubfolder(std::exchange(parent, {}), name);
            } catch (const Failure &thrown) {
                failure = thrown.what();
            }
            lock.lock();
            --m_busy;
            m_failure = m_failure ? m_failure : failure;
            m_changed.notify_all();
        }
    }

    void noteMissing(const FolderPair &folder, const std::string &name)
    {
        const std::scoped_lock lock(m_mutex);
        if (errno != ENOENT)
            m_missing.push_back(joined(folder.path, name));
    }

    void check(bool succeeded, const FolderPair &folder, const std::string &name) const
    {
        if (!succeeded)
            throwSystemError("copy", joined(folder.path, name) + " to " + m_copy);
    }

    void copySubfolder(const Pair &parent, const std::string &name)
    {
        const std::string path = joined(parent->path, name);
        Descriptor from = openSubfolder(*parent->from, name);
        if (!from || std::ranges::count(path, '/') >= maxFolderDepth)
            return noteMissing(*parent, name);
        check(mkdirat(*parent->to, name.c_str(), 0700) == 0, *parent, name);
        const bool isNeededWhole = parent->takesLargeFiles || isGitName(name) || isDependencyName(name) ||
                                   faccessat(*from, cacheTagName, F_OK, 0) == 0;
        const bool holdsObjects =
            parent->holdsObjects || (name == "objects" && ('/' + path).find("/.git/") != std::string::npos);
        fill(std::make_shared<FolderPair>(std::move(from), openSubfolder(*parent->to, name), path,
                                          isNeededWhole, holdsObjects, parent));
    }

    void fill(const Pair &folder)
    {
        for (const std::string &name : namesIn(*folder->from)) {
            if (name == stagingName || joined(folder->path, name) == m_rules.dataFolder)
                continue;
            struct stat status{};
            if (fstatat(*folder->from, name.c_str(), &status, AT_SYMLINK_NOFOLLOW) != 0) {
                noteMissing(*folder, name);
            } else if (S_ISDIR(status.st_mode)) {
                const std::scoped_lock lock(m_mutex);
                m_waiting.emplace_back(folder, name);
                m_changed.notify_one();
            } else if (S_ISLNK(status.st_mode)) {
                check(symlinkat(layout::linkTarget(*folder->from, name).c_str(), *folder->to, name.c_str()) ==
                          0,
                      *folder, name);
            } else if (S_ISREG(status.st_mode) && !link(*folder, name, status)) {
                copyFile(*folder, name, status);
            }
        }
    }

    // Git never changes an object, so the copy shares those. Other names that shared a file share its copy.
    bool link(const FolderPair &folder, const std::string &name, const struct stat &status)
    {
        if (folder.holdsObjects)
            return (status.st_mode & 0222) == 0 &&
                   linkat(*folder.from, name.c_str(), *folder.to, name.c_str(), 0) == 0;
        if (status.st_nlink < 2 || folder.takesLargeFiles)
            return false;
        const std::scoped_lock lock(m_linkMutex);
        const auto [first, isNew] =
            m_linked.try_emplace({status.st_dev, status.st_ino}, joined(m_copy, joined(folder.path, name)));
        if (isNew)
            copyFile(folder, name, status);
        return isNew || linkat(AT_FDCWD, first->second.c_str(), *folder.to, name.c_str(), 0) == 0;
    }

    void copyFile(const FolderPair &folder, const std::string &name, const struct stat &status)
    {
        const Descriptor from(
            openat(*folder.from, name.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
        if (!from)
            return noteMissing(folder, name);
        const Descriptor to(openat(*folder.to, name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
        check(static_cast<bool>(to), folder, name);
        if (status.st_size > 0 && !(m_sharesBlocks && ioctl(*to, FICLONE, *from) == 0)) {
            if (errno == EOPNOTSUPP || errno == EXDEV)
                m_sharesBlocks = false;
            if (std::cmp_greater(status.st_size, m_rules.maxFileBytes) && !folder.takesLargeFiles &&
                !hasAmpleRoom(*to, status)) {
                unlinkat(*folder.to, name.c_str(), 0);
                errno = EFBIG;
                return noteMissing(folder, name);
            }
            check(copyBytes(*from, *to, status), folder, name);
        }
        if (const layout::Attributes attributes = layout::attributesOf(*from); !attributes.empty())
            layout::setAttributes(*to, attributes);
        check(fchmod(*to, status.st_mode & 07777) == 0 &&
                  futimens(*to, std::array{status.st_atim, status.st_mtim}.data()) == 0,
              folder, name);
    }

    // A data set must not fill the disk.
    static bool hasAmpleRoom(int file, const struct stat &status)
    {
        struct statvfs disk{};
        return fstatvfs(file, &disk) == 0 &&
               std::cmp_less(status.st_blocks * 512, disk.f_bavail * disk.f_frsize / 2);
    }

    static bool copyBytes(int from, int to, const struct stat &status)
    {
        const bool hasHoles = layout::hasHoles(from, status);
        for (off_t at = 0; at < status.st_size;) {
            const off_t before = at;
            if (hasHoles) {
                const std::string piece = readAt(from, at, chunkBytes, "a file to copy");
                at += std::ssize(piece);
                if (!layout::writeWithHoles(to, piece))
                    return false;
            } else if (sendfile(to, from, &at, status.st_size - at) < 0) {
                return false;
            }
            if (at == before)
                break; // it has shrunk
        }
        return true;
    }

    const std::string m_copy;
    const Rules &m_rules;
    std::atomic<bool> m_sharesBlocks = true;
    std::mutex m_linkMutex;
    std::map<std::pair<dev_t, ino_t>, std::string> m_linked;

    std::mutex m_mutex;
    std::condition_variable m_changed;
    std::vector<std::pair<Pair, std::string>> m_waiting;
    int m_busy = 0;
    std::vector<std::string> m_missing;
    std::optional<std::string> m_failure;
};

void copyGitFolder(const std::string &from, const std::string &to, const Rules &rules)
{
    if (mkdir(to.c_str(), 0777) != 0)
        throwSystemError("make", to);
    Copier(to, rules).run(openFolder(from), true);
}

// A linked worktree's own state takes the place of the main one's, and nothing names another working tree.
void makeSelfContained(const std::string &gitFolder, const std::string &ownName)
{
    const Descriptor folder = openFolder(gitFolder);
    if (!ownName.empty()) {
        for (const char *name : {"index", "config.worktree", "MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD",
                                 "rebase-merge", "rebase-apply", "sequencer", "modules"})
            removeWhole(*folder, name);
        const std::string own = "worktrees/" + ownName + '/';
        for (const std::string &name : layout::namesIn(joined(gitFolder, own))) {
            const std::string part = name == "logs" ? "logs/HEAD" : name;
            if (name != "gitdir" && name != "commondir" && name != "refs" && name != "locked")
                renameat(*folder, (own + part).c_str(), *folder, part.c_str());
        }
    }
    removeWhole(*folder, "worktrees");
    const layout::Git git({});
    for (const char *name : {"config", "config.worktree"}) {
        for (const char *key : {"core.worktree", "core.bare"})
            git({"config", "--file", joined(gitFolder, name), "--unset-all", key});
    }
}

} // namespace

std::vector<std::string> copyFolder(const std::string &source, const std::string &copy, const Rules &rules)
{
    std::vector<std::string> missing = Copier(copy, rules).run(openFolder(source), false);
    const std::string outside = layout::outsideGitFolder(source);
    if (outside.empty())
        return missing;
    if (!layout::hasGitEntry(source)) {
        copyGitFolder(outside, joined(copy, layout::outsideGitName), rules);
        return missing;
    }
    const std::string own = layout::pointedTo(source, ".git", "gitdir:");
    unlink(joined(copy, ".git").c_str());
    copyGitFolder(outside, joined(copy, ".git"), rules);
    makeSelfContained(joined(copy, ".git"), own.empty() || own == outside ? "" : layout::nameIn(own));
    return missing;
}

} // namespace paddock::scan
