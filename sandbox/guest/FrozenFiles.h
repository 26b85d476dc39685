#pragma once

#include "sandbox/guest/Posix.h"

#include <mutex>
#include <set>

namespace paddock::guest {

// The files that may not change, because they are in no snapshot. Any thread may use it.
class FrozenFiles {
public:
    explicit FrozenFiles(std::string workspace) : m_workspace(std::move(workspace)) {}

    void set(const Strings &relativePaths);
    // For an absolute path, also that of a folder which holds such a file. Empty when it may be changed.
    std::string why(const std::string &path);

private:
    const std::string m_workspace;
    std::mutex m_mutex;
    std::set<std::string> m_frozen;
};

} // namespace paddock::guest
