#pragma once

#include "sandbox/guest/Posix.h"

#include <map>
#include <sys/types.h>

namespace paddock::guest {

// The processes at one moment, from /proc.
class ProcessTable {
public:
    ProcessTable();

    std::vector<pid_t> childrenOf(pid_t parent) const;
    std::vector<pid_t> descendantsOf(pid_t ancestor) const;
    // Signals whole process groups, which also reaches children forked since the table was read.
    void signalDescendants(pid_t ancestor, int signal) const;

private:
    std::multimap<pid_t, pid_t> m_children;
    std::map<pid_t, pid_t> m_groups;
};

// Kills and reaps every descendant of this process, which must be a subreaper.
void endOwnDescendants();

// The number after `key` in a file such as /proc/PID/io, or 0.
int64_t counterIn(const std::string &file, std::string_view key);

// The files below `folder`, relative to it, that a descendant of this process can write through a mapping.
Strings filesMappedWritable(const std::string &folder);

} // namespace paddock::guest
