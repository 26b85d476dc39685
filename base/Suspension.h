#pragma once

#include <string>

// A suspended process must not keep a lock that every other Paddock needs.
namespace paddock {

// From now on, Ctrl+Z takes effect only while no such lock is held.
void deferSuspension();

// Keep one for as long as such a lock may be held, which must be briefly.
class HoldsSharedLock {
public:
    HoldsSharedLock();
    ~HoldsSharedLock();
    HoldsSharedLock(const HoldsSharedLock &) = delete;
    HoldsSharedLock &operator=(const HoldsSharedLock &) = delete;
};

// For SIGSTOP, which cannot be deferred: lets a stopped Paddock that has a write lock on the file run until
// it has let go.
void nudgeHoldersOf(const std::string &path);
// A stopped process that has a lock of either kind on the file, or 0.
long suspendedHolderOf(const std::string &path);
bool isSuspended(long process);

} // namespace paddock
