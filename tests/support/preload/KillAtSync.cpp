// Preloaded into paddock by the crash tests. Every write that matters ends in a sync or, for a commit that
// does not wait for the disk, in a ring of the doorbell. Dying at the nth needs no test hook in the product.
#include <atomic>
#include <csignal>
#include <cstdlib>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace {

thread_local bool syncedSinceRing = false;

void countWrite()
{
    static const char *const setting = std::getenv("KILL_AT_SYNC");
    static std::atomic<long> left = setting ? std::strtol(setting, nullptr, 10) : -1;
    if (--left == 0)
        kill(getpid(), SIGKILL);
}

int syncOrDie(long call, int descriptor)
{
    countWrite();
    syncedSinceRing = true;
    return static_cast<int>(syscall(call, descriptor));
}

} // namespace

extern "C" [[gnu::visibility("default")]] int fsync(int descriptor)
{
    return syncOrDie(SYS_fsync, descriptor);
}

extern "C" [[gnu::visibility("default")]] int fdatasync(int descriptor)
{
    return syncOrDie(SYS_fdatasync, descriptor);
}

extern "C" [[gnu::visibility("default")]] int futimens(int descriptor, const timespec times[2]) noexcept
{
    if (!times && !syncedSinceRing)
        countWrite();
    syncedSinceRing = false;
    return static_cast<int>(syscall(SYS_utimensat, descriptor, nullptr, times, 0));
}
