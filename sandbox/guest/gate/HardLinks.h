#pragma once

#include "sandbox/guest/Guard.h"
#include "sandbox/guest/gate/Caller.h"

namespace paddock::guest {

// Keeps a change to a file from reaching its other names, when those are outside the sandbox or guarded.
// pnpm and uv link every installed file to a store in the home folder.
class HardLinks {
public:
    HardLinks(const Guard &guard, Strings areas) : m_guard(guard), m_areas(std::move(areas)) {}

    // Gives the name a file of its own, unless all the file's names are ordinary ones in the areas.
    void detach(Place &place, bool keepsBytes = true);
    // Whether all the names of a file that has several are such ones. They then count as changed.
    bool changesInPlace(const struct stat &file);
    void noteLink(const Place &from, const Place &to);

private:
    bool knowsAllNames(const struct stat &status) const;
    void countNames();

    const Guard &m_guard;
    const Strings m_areas;
    std::map<uint64_t, std::set<std::string>> m_names; // by inode, of the files that have several here
    Clock::time_point m_nextCount;
};

} // namespace paddock::guest
