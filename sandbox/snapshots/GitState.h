#pragma once

#include "sandbox/snapshots/Trees.h"

#include <map>

namespace paddock::snapshots {

// The references of a git folder, read from a snapshot of it.
struct GitState {
    // An id, or "ref: NAME". With HEAD, and without refs/stash.
    std::map<std::string, std::string> references;
    std::vector<std::string> stashes; // the lines of their log, oldest first

    static GitState of(Store &store, const Hash &gitFolder);
    std::string valueOf(const std::string &name) const;
    std::string headCommit() const
    {
        const std::string head = valueOf("HEAD");
        return head.starts_with("ref: ") ? valueOf(head.substr(5)) : head;
    }
    bool operator==(const GitState &) const = default;
};

// Empty for anything but a file.
std::string textAt(Store &store, const Hash &folder, std::string_view path);
std::string idOfStash(const std::string &logLine);

// In words, such as "branch main: 1a2b3c4 → 5d6e7f8", for every repository in the trees.
std::vector<std::string> referenceMoves(Store &store, const Hash &before, const Hash &after);

} // namespace paddock::snapshots
