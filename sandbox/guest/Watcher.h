#pragma once

#include "sandbox/guest/Loop.h"
#include "sandbox/guest/Roots.h"

#include <set>

namespace paddock::guest {

// Tells the host which of the folders that it shows have changed, at most ten times a second.
class Watcher {
public:
    Watcher(Loop &loop, const Roots &roots) : m_loop(loop), m_roots(roots) {}

    void watch(Strings folders);

private:
    void refresh();
    void readEvents();
    void flush();

    Loop &m_loop;
    const Roots &m_roots;
    Descriptor m_inotify;
    Strings m_folders;
    std::multimap<int, std::string> m_watched;
    std::set<std::string> m_changed;
};

} // namespace paddock::guest
