#include "sandbox/guest/ProcessTable.h"

#include <csignal>
#include <set>
#include <sys/wait.h>
#include <unistd.h>

namespace paddock::guest {

ProcessTable::ProcessTable()
{
    for (const std::string &name : layout::namesIn("/proc")) {
        const auto pid = static_cast<pid_t>(std::strtol(name.c_str(), nullptr, 10));
        const std::string status = pid > 0 ? layout::smallFile("/proc/" + name + "/stat") : "";
        // "pid (name) S parent group ...", where the name may hold anything.
        const size_t nameEnd = status.rfind(')');
        if (nameEnd == std::string::npos)
            continue;
        char *rest = nullptr;
        m_children.emplace(std::strtol(&status[nameEnd + 4], &rest, 10), pid);
        m_groups[pid] = static_cast<pid_t>(std::strtol(rest, nullptr, 10));
    }
}

std::vector<pid_t> ProcessTable::childrenOf(pid_t parent) const
{
    std::vector<pid_t> children;
    for (auto [child, end] = m_children.equal_range(parent); child != end; ++child)
        children.push_back(child->second);
    return children;
}

std::vector<pid_t> ProcessTable::descendantsOf(pid_t ancestor) const
{
    std::vector<pid_t> found = childrenOf(ancestor);
    // The size check ends a cycle, which a pid reused while the table was read could make.
    for (size_t index = 0; index < found.size() && found.size() <= m_groups.size(); ++index) {
        const std::vector<pid_t> children = childrenOf(found[index]);
        found.insert(found.end(), children.begin(), children.end());
    }
    return found;
}

void ProcessTable::signalDescendants(pid_t ancestor, int signal) const
{
    std::set<pid_t> targets;
    for (const pid_t pid : descendantsOf(ancestor)) {
        // A child that has not yet begun its own session shares a group with processes that must live.
        const pid_t group = m_groups.at(pid);
        const bool shared = group <= 1 || group == getpgrp() || group == ancestor;
        targets.insert(shared ? pid : -group);
    }
    for (const pid_t target : targets)
        kill(target, signal);
}

void endOwnDescendants()
{
    constexpr int maxRounds = 500;
    for (int round = 0; round < maxRounds; ++round) {
        pid_t reaped = 0;
        while ((reaped = waitpid(-1, nullptr, WNOHANG)) > 0) {
        }
        if (reaped < 0)
            return;
        ProcessTable().signalDescendants(getpid(), SIGKILL);
        usleep(2000);
    }
}

int64_t counterIn(const std::string &file, std::string_view key)
{
    const std::string text = layout::smallFile(file);
    const size_t found = text.find(key);
    return found == std::string::npos ? 0 : std::strtoll(&text[found + key.size()], nullptr, 10);
}

Strings filesMappedWritable(const std::string &folder)
{
    std::set<std::string> files;
    for (const pid_t pid : ProcessTable().descendantsOf(getpid())) {
        for (const std::string &line :
             layout::split(layout::smallFile("/proc/" + std::to_string(pid) + "/maps"), '\n')) {
            // "range rw-s offset device inode path"
            const std::string permissions = line.substr(line.find(' ') + 1, 4);
            const std::string path = line.substr(std::min(line.find('/'), line.size()));
            if (permissions.find('w') == 1 && permissions.ends_with('s') && isWithin(path, folder))
                files.insert(below(path, folder));
        }
    }
    return {files.begin(), files.end()};
}

} // namespace paddock::guest
