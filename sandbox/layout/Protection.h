#pragma once

#include <string>
#include <vector>

namespace paddock::layout {

// Where the repository of a linked worktree or a submodule is kept, when that is outside the workspace.
// Commands can write the workspace's `.git` file, so a folder counts only if it points back.
struct GitFolders {
    std::string common; // objects, configuration and hooks; empty when there is nothing outside
    std::string own;    // index and HEAD
};
GitFolders outsideGitFolders(const std::string &workspace);

// The paths, among those that exist, whose content the host would later run or obey.
std::vector<std::string> protectedPaths(const std::string &workspace, const GitFolders &outside);

} // namespace paddock::layout
