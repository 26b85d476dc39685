#include "sandbox/layout/Collection.h"

#include "sandbox/layout/Descriptor.h"
#include "sandbox/layout/HostPaths.h"
#include "sandbox/layout/PastFiles.h"
#include "sandbox/layout/PathPatterns.h"
#include "sandbox/layout/Repository.h"
#include "sandbox/layout/SecretNames.h"
#include "sandbox/layout/TrackedFiles.h"
#include "sandbox/layout/Walk.h"

#include <algorithm>
#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

namespace paddock::layout {

namespace {

constexpr size_t maxFiles = 10'000;
constexpr size_t maxBytes = 32 << 20;
// Larger files wait for the others, which they must not crowd out.
constexpr off_t usualFileBytes = 256 << 10;
// A mount can be a whole toolchain or data set.
constexpr int maxDepthInMounts = 2;
// A denied folder can be of any size, and must not crowd out the usual places.
constexpr size_t maxBytesWithUnreadable = 4 << 20;

class Collection {
public:
    Collection(const std::string &workspace, const wire::Strings &hidden, const wire::Collect &request)
        : m_workspace(workspace), m_hidden(hidden), m_roots{realPath(workspace)}
    {
        for (const std::string &mount : request.mounts)
            m_roots.push_back(realPath(mount));
        m_roots.push_back(treeAround(m_roots.front()));
    }

    void add(const std::string &path, bool asksGit, size_t budget = maxBytes)
    {
        if (m_files.size() >= maxFiles || m_bytes >= budget)
            return;
        const std::string absolute = path.starts_with('/') ? path : joined(m_roots.front(), path);
        // O_PATH pins the file without opening it, so what is checked is what is read.
        const Descriptor pinned(open(absolute.c_str(), O_PATH | O_CLOEXEC));
        struct stat status{};
        if (!pinned || fstat(*pinned, &status) != 0 || !S_ISREG(status.st_mode))
            return;
        const std::string real = realPath(pathOf(*pinned));
        if (!isReachable(real))
            return;
        const Descriptor file(open(pathOf(*pinned).c_str(), O_RDONLY | O_CLOEXEC));
        auto bytes = readAt(
            *file, 0,
            std::min<size_t>(status.st_size, budget == maxBytes ? maxCollectedFileBytes : usualFileBytes));
        if (!bytes)
            return;
        m_bytes += bytes->size();
        m_files.push_back(
            {path, std::move(*bytes), real != absolute, asksGit && m_tracked.tracksExample(real)});
    }

    void addAll(const PathPatterns &unreadable, const std::stop_token &stop)
    {
        wire::Strings large;
        wire::Strings denied;
        for (const std::string &root : m_roots) {
            const bool isMount = &root != &m_roots.front();
            const Descriptor top(open(root.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
            walk(*top, [&](const WalkedName &entry) {
                const std::string path = isMount ? joined(root, entry.path) : entry.path;
                if (isMount && path == m_roots.front())
                    return false;
                if (entry.name == ".git") {
                    addGitConfig(parentOf(joined(root, entry.path)));
                    return false;
                }
                if (entry.type == DT_DIR)
                    return !stop.stop_requested() && !holdsPackages(entry.name) &&
                           (!isMount || std::ranges::count(entry.path, '/') < maxDepthInMounts) &&
                           isReachable(joined(root, entry.path));
                if (secretFileAt(path) != SecretFile::None) {
                    struct stat status{};
                    fstatat(entry.folder, entry.name.c_str(), &status, 0);
                    status.st_size > usualFileBytes ? large.push_back(path) : add(path, true);
                } else if (!unreadable.isEmpty() && denied.size() < maxFiles &&
                           unreadable.covers(isMount ? path : joined(m_workspace, path)) &&
                           !isGenerated(entry.path)) {
                    denied.push_back(path);
                }
                return false;
            });
        }
        for (const std::string &path : denied)
            add(path, false, maxBytesWithUnreadable);
        for (const std::string &path : large)
            add(path, true);
    }

    wire::Collect::Reply take() { return std::move(m_files); }

private:
    // Commands can read it also where it lies outside the workspace.
    void addGitConfig(const std::string &tree)
    {
        const std::string entry = joined(tree, ".git");
        const std::string own = isFolder(entry) ? entry : pointedTo(tree, ".git", "gitdir:");
        if (own.empty() || m_files.size() >= maxFiles || m_bytes >= maxBytes)
            return;
        const std::string common = pointedTo(own, "commondir");
        std::string bytes =
            smallFile(joined(common.empty() ? own : common, "config")).substr(0, maxCollectedFileBytes);
        m_bytes += bytes.size();
        const std::string path = joined(entry, "config");
        m_files.push_back(
            {isWithin(path, m_roots.front()) ? below(path, m_roots.front()) : path, std::move(bytes)});
    }

    // A root that lies inside a hidden folder stays visible.
    bool isReachable(const std::string &real) const
    {
        return std::ranges::any_of(m_roots, [&](const std::string &root) {
            return !root.empty() && isWithin(real, root) &&
                   std::ranges::none_of(m_hidden, [&](const std::string &hidden) {
                       return isWithin(real, hidden) && isWithin(hidden, root);
                   });
        });
    }

    const std::string &m_workspace;
    const wire::Strings &m_hidden;
    wire::Strings m_roots;
    TrackedFiles m_tracked;
    wire::Collect::Reply m_files;
    size_t m_bytes = 0;
};

} // namespace

wire::Collect::Reply collect(const std::string &workspace, const wire::Strings &hidden,
                             const wire::Collect &request, const std::stop_token &stop)
{
    Collection collection(workspace, hidden, request);
    for (const std::string &path : request.paths)
        collection.add(path, true);
    for (const std::string &path : request.known)
        collection.add(path, false);
    if (request.walks)
        collection.addAll(PathPatterns(request.unreadable), stop);
    wire::Collect::Reply files = collection.take();
    if (request.readsHistory)
        std::ranges::move(pastSecretFiles(realPath(workspace)), std::back_inserter(files));
    return files;
}

} // namespace paddock::layout
