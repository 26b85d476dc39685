#pragma once

#include "sandbox/protocol/Messages.h"

#include <mutex>
#include <set>

namespace paddock::guest {

// What undo needs of the guest: which files commands and tools have changed, and that they change none which
// is in no snapshot. Any thread may use it. Paths are absolute.
class Ledger {
public:
    Ledger(std::string workspace, const wire::Hello &hello)
        : m_workspace(std::move(workspace)), m_outsideGit(hello.outsideGit), m_seesAll(hello.seesAllWrites())
    {
    }

    void noteChanged(const std::string &path); // as in wire::Written
    // Tells the host, ahead of whatever it will take as the end of a change.
    void report();

    void freeze(const wire::Strings &relativePaths);
    // Also for a folder that holds such a file. Empty when it may be changed.
    std::string whyFrozen(const std::string &path);

private:
    const std::string m_workspace;
    const std::string m_outsideGit;
    const bool m_seesAll;
    std::mutex m_mutex;
    std::set<std::string> m_changed;
    size_t m_changedBytes = 0;
    std::set<std::string> m_frozen;
    bool m_hasUnknown = false;
};

} // namespace paddock::guest
