#include "base/Suspension.h"

#include <atomic>
#include <csignal>
#include <fstream>
#include <sstream>
#include <sys/stat.h>
#include <unistd.h>
#include <vector>

namespace paddock {

namespace {

constexpr int suspensionWanted = 1 << 30;
// Sent ahead of SIGCONT, which would discard a SIGTSTP.
constexpr int suspendAgain = SIGURG;
std::atomic<int> holds = 0;

void suspendIfFree()
{
    if (int idle = suspensionWanted; holds.compare_exchange_strong(idle, 0))
        kill(getpid(), SIGSTOP);
}

std::string statusOf(long process)
{
    std::string line;
    std::getline(std::ifstream("/proc/" + std::to_string(process) + "/stat"), line);
    return line;
}

std::vector<long> suspendedHolders(const std::string &path, bool onlyWriters)
{
    std::vector<long> holders;
    struct stat file{};
    std::ifstream locks(stat(path.c_str(), &file) == 0 ? "/proc/locks" : "");
    for (std::string line; std::getline(locks, line);) {
        std::string skipped;
        std::string access;
        std::string place;
        long holder = 0;
        std::istringstream(line) >> skipped >> skipped >> skipped >> access >> holder >> place;
        if ((access == "WRITE" || !onlyWriters) && holder > 0 &&
            place.ends_with(':' + std::to_string(file.st_ino)) && isSuspended(holder))
            holders.push_back(holder);
    }
    return holders;
}

} // namespace

void deferSuspension()
{
    struct sigaction action = {};
    action.sa_sigaction = [](int signal, siginfo_t *info, void *) {
        if (signal == suspendAgain && info->si_code != SI_USER)
            return; // a socket's
        holds |= suspensionWanted;
        suspendIfFree();
    };
    action.sa_flags = SA_RESTART | SA_SIGINFO;
    sigaction(SIGTSTP, &action, nullptr);
    sigaction(suspendAgain, &action, nullptr);
}

HoldsSharedLock::HoldsSharedLock()
{
    ++holds;
}

HoldsSharedLock::~HoldsSharedLock()
{
    --holds;
    suspendIfFree();
}

bool isSuspended(long process)
{
    const std::string status = statusOf(process);
    return status.substr(status.rfind(')') + 1).starts_with(" T");
}

void nudgeHoldersOf(const std::string &path)
{
    for (const long holder : suspendedHolders(path, true)) {
        if (statusOf(holder).find(" (paddock") != std::string::npos) {
            kill(pid_t(holder), suspendAgain);
            kill(pid_t(holder), SIGCONT);
        }
    }
}

long suspendedHolderOf(const std::string &path)
{
    const std::vector<long> holders = suspendedHolders(path, false);
    return holders.empty() ? 0 : holders.front();
}

} // namespace paddock
