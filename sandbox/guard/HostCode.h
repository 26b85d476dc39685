#pragma once

#include "sandbox/layout/PathPatterns.h"
#include "sandbox/protocol/Messages.h"

#include <span>

namespace paddock::guard {

using wire::Strings;

// A rename that is about to happen, or with no `from`, a name that is about to be made.
struct Move {
    std::string from;
    std::string to;
};

// Knows the files that the host runs or obeys by itself. Paths are absolute and free of symlinks. Letter case
// is ignored, as some file systems do.
class HostCode {
public:
    // Only what lies in `areas` counts. `named` are patterns for what configuration and links lead to.
    explicit HostCode(Strings areas, const Strings &named = {});

    bool isInArea(std::string_view path) const { return areaOf(path) != nullptr; }
    bool guards(const std::string &path, const Move &move = {}) const;
    // A symlink also counts where it could stand in for a folder on the way to a guarded file.
    bool guardsLink(const std::string &path, const Move &move = {}) const;
    // Whether a folder can be renamed without a look at what it holds.
    bool treatsAlike(const std::string &folder, const std::string &other) const;

    // These two also take a path outside the areas, below `top`.
    bool isForGit(const std::string &path, std::string_view top) const;
    bool isForOthers(const std::string &path, std::string_view top) const;

    // Such as "direnv runs it".
    std::string why(const std::string &path) const;

private:
    const std::string *areaOf(std::string_view path) const;

    Strings m_areas;
    layout::PathPatterns m_forGit;
};

std::span<const char *const> hookNames();

bool isNamed(std::string_view path, std::string_view name);
// Whether git would take the folder for a repository, or for the common part of one.
bool isRepository(const std::string &folder, const Move &move = {});
// The repository or worktree folder whose history, index or rebase this path is part of; or nothing.
std::string gitFolderRecording(const std::string &path);

} // namespace paddock::guard
