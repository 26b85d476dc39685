#pragma once

#include "sandbox/layout/Git.h"

namespace paddock::layout {

// What git needs that lies outside a workspace: the repository of a linked worktree or a submodule, or that
// of which the workspace is one folder.
struct OutsideRepository {
    std::string gitFolder;              // empty when there is nothing outside
    std::string tree;                   // the working tree around the workspace, if any
    std::vector<std::string> untracked; // in that tree, beside the workspace
};
OutsideRepository outsideRepository(const std::string &workspace, const Git &git);

// Snapshots hold the state of a repository outside the workspace under this name, at the top. The copy of one
// folder of a repository has its own there.
constexpr auto outsideGitName = ".paddock-git";
// The common folder of that repository, found without git; empty when there is none.
std::string outsideGitFolder(const std::string &workspace);

// The working tree of which the workspace is one folder; empty when there is none.
std::string treeAround(const std::string &workspace);
bool hasGitEntry(const std::string &folder);
// The real path that a file such as .git or commondir names after `key`; empty when there is none.
std::string pointedTo(const std::string &folder, const std::string &file, std::string_view key = {});

} // namespace paddock::layout
