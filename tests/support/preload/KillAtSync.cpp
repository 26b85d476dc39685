// Preloaded into paddock by the crash tests. Every durable write ends in a sync, so dying at the nth one
// reaches each of them without a test hook in the product.
#include <atomic>
#include <csignal>
#include <cstdlib>
#include <sys/syscall.h>
#include <unistd.h>

namespace {

int syncOrDie(long call, int descriptor)
{
    static const char *const setting = std::getenv("KILL_AT_SYNC");
    static std::atomic<long> left = setting ? std::strtol(setting, nullptr, 10) : -1;
    if (--left == 0)
        kill(getpid(), SIGKILL);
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
