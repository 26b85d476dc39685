#pragma once

#include "sandbox/guest/gate/FileCalls.h"

namespace paddock::guest {

// Binds and connects sockets for commands. A socket file takes connections even in a read-only mount, so one
// is reached only if it was made in this sandbox, or is itself a mount.
class SocketCalls {
public:
    explicit SocketCalls(FileCalls &files) : m_files(files) {}

    Outcome bind(const Caller &caller);
    Outcome connect(const Caller &caller) const;
    Outcome sendTo(const Caller &caller) const;

private:
    using Reach = std::function<long(int socket, const std::string &address)>;

    Outcome reach(const Caller &caller, int addressArgument, const Reach &action) const;
    bool mayReach(const Place &place) const;

    FileCalls &m_files;
    // Held open, so that no other socket gets the inode.
    std::map<std::pair<dev_t, ino_t>, Descriptor> m_own;
};

} // namespace paddock::guest
