#pragma once

#include "sandbox/protocol/Messages.h"

namespace paddock::wire {

// Reads the workspace's files in which the host looks for secrets, also those that commands may not read.
struct Collect {
    static constexpr Type type = Type::Collect;
    struct File {
        std::string path;     // relative when in the workspace
        std::string bytes;    // its beginning, if it is large
        bool linked = false;  // a symlink leads to it
        bool tracked = false; // told only where that can make it an example
        void fields(auto &each) { each(path, bytes, linked, tracked); }
    };
    using Reply = std::vector<File>;

    bool walks = false; // finds all that are named like secret files, or are unreadable
    Strings paths;      // read whatever their names
    Strings known;      // the same, and the host does not ask whether they are tracked
    Strings unreadable; // as layout::PathPatterns
    Strings mounts;     // where a path may lead, beside the workspace
    bool readsHistory = false;
    void fields(auto &each) { each(walks, paths, known, unreadable, mounts, readsHistory); }
};

} // namespace paddock::wire
