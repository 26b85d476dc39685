#pragma once

#include <map>
#include <set>
#include <string>

namespace paddock::layout {

// Tells from git's index, without running git, which files named like examples are tracked. What cannot be
// told counts as untracked.
class TrackedFiles {
public:
    bool tracksExample(const std::string &absolutePath);

private:
    std::map<std::string, std::set<std::string>> m_examples; // by the top of their working tree
};

} // namespace paddock::layout
