#pragma once

#include "sandbox/guest/Loop.h"
#include "sandbox/guest/Roots.h"

#include <atomic>

namespace paddock::guest {

// Keeps track of the workspace's size, which a bind mount cannot limit. Walking the tree is slow, so it is
// done only when the file system as a whole has grown enough for the limit to be near. Thread-safe.
class Quota {
public:
    Quota(const Roots &roots, int64_t limit);

    bool worthMeasuring(int64_t comingBytes = 0) const;
    void measure();
    // Whether the workspace has grown past the limit, or further past it, since this was last asked.
    bool takeOverflow() { return m_overflowed.exchange(false); }
    // Refuses a write that would add this much and end past the limit.
    void admit(int64_t growth);

private:
    int64_t fileSystemUse() const;
    int64_t bytesIn(const Descriptor &folder, const std::string &path, int depth) const;

    const Roots &m_roots;
    const int64_t m_limit;
    std::mutex m_measuring;
    std::optional<int64_t> m_ceiling; // above the limit while the workspace is over-full
    std::atomic<int64_t> m_used = 0;
    std::atomic<int64_t> m_headroom;
    std::atomic<int64_t> m_fileSystemUseThen;
    std::atomic<bool> m_overflowed = false;
};

} // namespace paddock::guest
