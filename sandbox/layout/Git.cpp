#include "sandbox/layout/Git.h"

#include "sandbox/layout/Descriptor.h"
#include "sandbox/layout/HostPaths.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <csignal>
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

namespace paddock::layout {

namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::minutes patience{2};
constexpr size_t maxOutputBytes = 1 << 30;

std::vector<std::string> environmentFor(const std::string &searchPath)
{
    std::vector<std::string> variables{"PATH=" + searchPath,       "GIT_OPTIONAL_LOCKS=0",
                                       "GIT_NO_LAZY_FETCH=1",      "GIT_ALLOW_PROTOCOL=none",
                                       "GIT_NO_REPLACE_OBJECTS=1", "GIT_GRAFT_FILE=/dev/null"};
    for (char **entry = environ; *entry; ++entry) {
        // The other GIT_ variables would point it at another repository, as they do in a hook.
        const std::string_view variable = *entry;
        if (variable.starts_with("GIT_")
                ? variable.starts_with("GIT_CONFIG_") || variable.starts_with("GIT_CEILING_")
                : !variable.starts_with("PATH="))
            variables.emplace_back(variable);
    }
    return variables;
}

std::optional<std::string> readToEnd(int pipe)
{
    const Clock::time_point deadline = Clock::now() + patience;
    for (std::string output; Clock::now() < deadline && output.size() < maxOutputBytes;) {
        pollfd readable{pipe, POLLIN};
        const auto chunk = poll(&readable, 1, 1000) > 0 ? readChunk(pipe) : std::nullopt;
        if (chunk && chunk->empty())
            return output;
        output += chunk.value_or("");
    }
    return std::nullopt;
}

} // namespace

std::vector<char *> pointersTo(const std::vector<std::string> &strings)
{
    std::vector<char *> pointers;
    pointers.reserve(strings.size() + 1);
    for (const std::string &text : strings)
        pointers.push_back(const_cast<char *>(text.c_str()));
    pointers.push_back(nullptr);
    return pointers;
}

Git::Git(std::string searchPath) : m_searchPath(std::move(searchPath))
{
    if (const char *own = getenv("PATH"); own && m_searchPath.empty())
        m_searchPath = own;
}

std::optional<std::string> Git::operator()(std::vector<std::string> arguments, std::string_view input) const
{
    const std::string program = findProgram("git", m_searchPath);
    const Descriptor given(memfd_create("input", MFD_CLOEXEC));
    std::array<int, 2> ends{-1, -1};
    if (program.empty() || !writeAll(*given, input) || lseek(*given, 0, SEEK_SET) != 0 ||
        pipe2(ends.data(), O_CLOEXEC) != 0)
        return std::nullopt;
    const Descriptor output(ends[0]);
    Descriptor theirs(ends[1]);

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, *given, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, *theirs, STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    arguments.insert(arguments.begin(), {program, "-C", "/", "-c", "core.fsmonitor=", "-c",
                                         "core.hooksPath=/dev/null", "-c", "core.commitGraph=false"});
    pid_t pid = 0;
    const int error = posix_spawn(&pid, program.c_str(), &actions, nullptr, pointersTo(arguments).data(),
                                  pointersTo(environmentFor(m_searchPath)).data());
    posix_spawn_file_actions_destroy(&actions);
    theirs = {};
    if (error != 0)
        return std::nullopt;

    std::optional<std::string> printed = readToEnd(*output);
    if (!printed)
        kill(pid, SIGKILL);
    int status = -1;
    while (waitpid(pid, &status, 0) < 0 && errno == EINTR) {
    }
    return status == 0 ? printed : std::nullopt;
}

std::vector<std::string> Git::lines(std::vector<std::string> arguments, char separator,
                                    std::string_view input) const
{
    return split((*this)(std::move(arguments), input).value_or(""), separator);
}

} // namespace paddock::layout
