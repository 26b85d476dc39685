#pragma once

#include <cstdint>
#include <functional>
#include <string>

namespace paddock::layout {

struct WalkedName {
    int folder;       // a descriptor of the folder that holds it
    std::string path; // below the folder where the walk began
    std::string name;
    uint8_t type; // DT_DIR, DT_REG, DT_LNK and so on
    uint64_t inode;
};

// Visits every name beneath a folder, at the cost of listing alone. It follows no symlink, and enters a
// folder when the visitor returns true for it. False when some folder could not be listed.
bool walk(int folder, const std::function<bool(const WalkedName &)> &visit);

} // namespace paddock::layout
