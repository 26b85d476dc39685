#include "sandbox/layout/Repository.h"

#include "sandbox/layout/HostPaths.h"

#include <sys/stat.h>

namespace paddock::layout {

namespace {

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

// Whoever could write the workspace's `.git` must not get to see any repository by naming it, so a folder
// counts only if it points back, or if it needs a working tree and has no other (--separate-git-dir).
std::string linkedGitFolder(const std::string &workspace)
{
    const std::string entry = joined(workspace, ".git");
    const std::string own = isFolder(entry) ? realPath(entry) : pointedTo(workspace, ".git", "gitdir:");
    if (own.empty() || isWithin(own, workspace) || isWithin(workspace, own))
        return {};
    if (parentOf(own).ends_with("/worktrees") && pointedTo(own, "gitdir") == entry)
        return parentOf(parentOf(own));
    const std::string config = joined(own, "config");
    if (valueIn(config, "worktree ").empty())
        return !own.ends_with("/.git") && valueIn(config, "bare") == "false" ? own : "";
    return pointedTo(own, "config", "worktree ") == workspace ? own : "";
}

} // namespace

bool hasGitEntry(const std::string &folder)
{
    struct stat status{};
    return lstat(joined(folder, ".git").c_str(), &status) == 0;
}

std::string pointedTo(const std::string &folder, const std::string &file, std::string_view key)
{
    const std::string target = valueIn(joined(folder, file), key);
    return target.empty() ? "" : realPath(target.starts_with('/') ? target : joined(folder, target));
}

std::string treeAround(const std::string &workspace)
{
    std::string tree = workspace;
    while (tree.size() > 1 && !hasGitEntry(tree))
        tree = parentOf(tree);
    // A repository of the whole home folder holds what the sandbox is there to hide.
    const char *home = getenv("HOME");
    return tree.size() <= 1 || tree == workspace || (home && isWithin(realPath(home), tree)) ? "" : tree;
}

std::string outsideGitFolder(const std::string &workspace)
{
    if (hasGitEntry(workspace))
        return linkedGitFolder(workspace);
    const std::string tree = isFolder(joined(workspace, outsideGitName)) ? "" : treeAround(workspace);
    if (tree.empty())
        return {};
    return isFolder(joined(tree, ".git")) ? realPath(joined(tree, ".git")) : linkedGitFolder(tree);
}

OutsideRepository outsideRepository(const std::string &workspace, const Git &git)
{
    if (hasGitEntry(workspace))
        return {linkedGitFolder(workspace)};
    const std::string tree = treeAround(workspace);
    if (tree.empty())
        return {};
    const auto found = git.lines({"-C", workspace, "rev-parse", "--show-toplevel", "--git-common-dir"});
    if (found.size() != 2 || found[0] != tree || git({"-C", workspace, "check-ignore", "."}))
        return {};
    const auto untracked = git({"-C", tree, "ls-files", "-z", "--others", "--directory"});
    if (!untracked)
        return {};

    OutsideRepository outside{realPath(found[1].starts_with('/') ? found[1] : joined(workspace, found[1])),
                              tree};
    for (const std::string &name : split(*untracked, '\0')) {
        const std::string path = joined(tree, name.ends_with('/') ? name.substr(0, name.size() - 1) : name);
        if (!isWithin(path, workspace) && realPath(path) == path)
            outside.untracked.push_back(path);
    }
    return outside;
}

} // namespace paddock::layout
