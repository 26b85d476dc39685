#include "sandbox/layout/Protection.h"

#include "sandbox/layout/HostPaths.h"

#include <algorithm>
#include <sys/stat.h>

namespace paddock::layout {

namespace {

constexpr int maxModuleDepth = 12;

// What follows `key` on the first line that starts with it.
std::string valueIn(const std::string &file, std::string_view key)
{
    for (std::string &line : split(smallFile(file), '\n')) {
        line.erase(0, line.find_first_not_of(" \t"));
        if (line.starts_with(key)) {
            line.erase(line.find_last_not_of("\r\" ") + 1);
            return line.erase(0, line.find_first_not_of("\" =", key.size()));
        }
    }
    return {};
}

std::string pointedTo(const std::string &folder, const std::string &file, std::string_view key)
{
    const std::string target = valueIn(joined(folder, file), key);
    return target.empty() ? "" : realPath(target.starts_with('/') ? target : joined(folder, target));
}

bool addIfPresent(std::vector<std::string> &paths, std::string path)
{
    struct stat status{};
    if (lstat(path.c_str(), &status) != 0)
        return false;
    paths.push_back(std::move(path));
    return true;
}

void addRepository(std::vector<std::string> &paths, const std::string &folder, int depth);

// A submodule's name may hold slashes, so its repository can lie several folders down.
void addModules(std::vector<std::string> &paths, const std::string &folder, int depth)
{
    struct stat status{};
    if (depth > maxModuleDepth || lstat(folder.c_str(), &status) != 0 || !S_ISDIR(status.st_mode))
        return;
    if (lstat(joined(folder, "HEAD").c_str(), &status) == 0)
        addRepository(paths, folder, depth);
    else
        std::ranges::for_each(namesIn(folder),
                              [&](auto &name) { addModules(paths, joined(folder, name), depth + 1); });
}

void addRepository(std::vector<std::string> &paths, const std::string &folder, int depth)
{
    // Git reads the configuration and hooks of the folder that `commondir` names.
    for (const char *name : {"hooks", "config", "config.worktree", "commondir"})
        addIfPresent(paths, joined(folder, name));
    addModules(paths, joined(folder, "modules"), depth + 1);
}

} // namespace

GitFolders outsideGitFolders(const std::string &workspace)
{
    const std::string own = pointedTo(workspace, ".git", "gitdir:");
    if (own.empty() || isWithin(own, workspace) || isWithin(workspace, own))
        return {};
    if (parentOf(own).ends_with("/worktrees") && pointedTo(own, "gitdir", "") == joined(workspace, ".git"))
        return {parentOf(parentOf(own)), own};
    if (pointedTo(own, "config", "worktree") == workspace)
        return {own, own};
    return {};
}

std::vector<std::string> protectedPaths(const std::string &workspace, const GitFolders &outside)
{
    std::vector<std::string> paths;
    addIfPresent(paths, joined(workspace, ".paddock"));
    const std::string git = joined(workspace, ".git");
    struct stat status{};
    if (lstat(git.c_str(), &status) == 0) {
        if (!S_ISDIR(status.st_mode))
            paths.push_back(git);
        addRepository(paths, git, 0);
    }
    if (!outside.common.empty())
        addRepository(paths, outside.common, 0);
    if (outside.own != outside.common) {
        addRepository(paths, outside.own, 0);
        addIfPresent(paths, joined(outside.own, "gitdir"));
    }
    return paths;
}

} // namespace paddock::layout
