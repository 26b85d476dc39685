#include "sandbox/guest/Supervisor.h"

#include "sandbox/guest/ProcessTable.h"
#include "sandbox/layout/Git.h"

#include <array>
#include <csignal>
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

namespace paddock::guest {

namespace {

constexpr int reportFd = 3;
// A helper such as the `tee` of `cmd > >(tee log)` ends just after its shell, and is no daemon.
constexpr int stragglerMs = 20;

void report(const Report &message)
{
    writeAll(reportFd, {reinterpret_cast<const char *>(&message), sizeof message});
}

void lowerLimit(int resource, rlim_t value)
{
    rlimit limit{};
    getrlimit(resource, &limit);
    limit.rlim_cur = limit.rlim_max = std::min(value, limit.rlim_max);
    setrlimit(resource, &limit);
}

// The first terminal that a session's leader opens would become its controlling one, but behind the gate it
// is the guest that opens files.
int spawnOnTerminal(const std::vector<char *> &arguments, pid_t &pid)
{
    pid = fork();
    if (pid != 0)
        return pid < 0 ? errno : 0;
    sigset_t none;
    sigemptyset(&none);
    for (int signal = 1; signal < NSIG; ++signal)
        std::signal(signal, SIG_DFL);
    sigprocmask(SIG_SETMASK, &none, nullptr);
    close(reportFd);
    setsid();
    ioctl(STDIN_FILENO, TIOCSCTTY, 0);
    execvp(arguments[0], arguments.data());
    perror(arguments[0]);
    _exit(127);
}

// Gives 0 or an errno.
int spawnCommand(const Launch &launch, pid_t &pid)
{
    lowerLimit(RLIMIT_CORE, 0);
    lowerLimit(RLIMIT_FSIZE, launch.fileBytes);
    // Only a backstop against a fork bomb: it counts threads, and all the user's other processes too.
    lowerLimit(RLIMIT_NPROC, 8 * launch.processes + 8192);

    sigset_t signals;
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addclose(&actions, reportFd);

    const std::vector<char *> arguments = layout::pointersTo(launch.arguments);
    std::vector<char *> environment = layout::pointersTo(launch.environment);
    // posix_spawnp searches the caller's PATH.
    char **const own = std::exchange(environ, environment.data());
    const int error =
        launch.terminal ? spawnOnTerminal(arguments, pid)
                        : posix_spawnp(&pid, arguments[0], &actions, &attributes, arguments.data(), environ);
    environ = own;
    return error;
}

// Reaps what has ended, and says whether any child is left.
bool reapChildren(pid_t shell, std::optional<int> &shellStatus)
{
    int status = 0;
    pid_t pid = 0;
    while ((pid = waitpid(-1, &status, WNOHANG)) > 0) {
        if (pid == shell && !shellStatus)
            shellStatus = status;
    }
    return pid == 0;
}

// False when the time is up.
bool awaitChild(int childSignals, int timeoutMs)
{
    std::array<pollfd, 2> polled{{{childSignals, POLLIN}, {reportFd, POLLIN}}};
    const int ready = poll(polled.data(), polled.size(), timeoutMs);
    if (polled[1].revents != 0) {
        endOwnDescendants();
        _exit(0);
    }
    readChunk(childSignals);
    return ready != 0;
}

void superviseTree(pid_t shell)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    const int childSignals = signalfd(-1, &signals, SFD_NONBLOCK);

    std::optional<int> status;
    bool lingers = true;
    while ((lingers = reapChildren(shell, status)) && !status)
        awaitChild(childSignals, -1);
    for (int round = 0; lingers && round < 4 && awaitChild(childSignals, stragglerMs); ++round)
        lingers = reapChildren(shell, status);
    report({Report::Kind::ShellEnded, status.value_or(0), lingers});
    if (!lingers)
        return;
    while (reapChildren(shell, status))
        awaitChild(childSignals, -1);
    report({Report::Kind::AllEnded});
}

} // namespace

pid_t startSupervisor(const Launch &launch, const Descriptor &reports)
{
    const pid_t supervisor = fork();
    if (supervisor < 0)
        refuse("Cannot start a command: too many processes are running (limits.processes). Stop some first.");
    if (supervisor > 0)
        return supervisor;

    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, nullptr);
    setsid();
    umask(launch.creationMask);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    int error = fchdir(*launch.folder) == 0 ? 0 : errno;
    dup2(*launch.input, STDIN_FILENO);
    dup2(*launch.output, STDOUT_FILENO);
    dup2(*launch.errors, STDERR_FILENO);
    dup2(*reports, reportFd);
    closefrom(reportFd + 1);

    pid_t shell = 0;
    if (error == 0)
        error = spawnCommand(launch, shell);
    for (const int fd : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
        close(fd);
    report({Report::Kind::Started, error});
    if (error == 0)
        superviseTree(shell);
    _exit(0);
}

} // namespace paddock::guest
