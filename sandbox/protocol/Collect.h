#pragma once

#include "sandbox/protocol/Messages.h"

namespace paddock::wire {

// Reads the workspace's files that match, also those that commands may not read.
struct Collect {
    static constexpr Type type = Type::Collect;
    struct File {
        std::string path;
        std::string bytes;
        void fields(auto &each) { each(path, bytes); }
    };
    using Reply = std::vector<File>;

    Strings patterns;
    void fields(auto &each) { each(patterns); }
};

} // namespace paddock::wire
