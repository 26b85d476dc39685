#include "core/script/helper/Seal.h"

#include <cerrno>
#include <csignal>
#include <ctime>
#include <initializer_list>
#include <seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

namespace paddock {

namespace {

bool allowWhen(scmp_filter_ctx filter, int call, scmp_arg_cmp condition)
{
    return seccomp_rule_add_array(filter, SCMP_ACT_ALLOW, call, 1, &condition) == 0;
}

} // namespace

bool sealProcess()
{
    // Ctrl+C on a terminal reaches the whole foreground group, and is Paddock's to handle.
    setsid();
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    // A core file would hold the secrets of per-run context.
    const rlimit none{};
    setrlimit(RLIMIT_CORE, &none);
    tzset();

    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(EPERM));
    bool sealed = filter != nullptr;
    for (const int call : {SCMP_SYS(brk), SCMP_SYS(munmap), SCMP_SYS(mremap), SCMP_SYS(madvise),
                           SCMP_SYS(clock_gettime), SCMP_SYS(gettimeofday), SCMP_SYS(setitimer),
                           SCMP_SYS(rt_sigreturn), SCMP_SYS(exit), SCMP_SYS(exit_group)})
        sealed = sealed && seccomp_rule_add(filter, SCMP_ACT_ALLOW, call, 0) == 0;
    sealed = sealed && allowWhen(filter, SCMP_SYS(read), {0, SCMP_CMP_EQ, STDIN_FILENO}) &&
             allowWhen(filter, SCMP_SYS(write), {0, SCMP_CMP_EQ, STDOUT_FILENO}) &&
             allowWhen(filter, SCMP_SYS(mmap), {2, SCMP_CMP_MASKED_EQ, PROT_EXEC, 0}) &&
             seccomp_load(filter) == 0;
    seccomp_release(filter);
    return sealed;
}

} // namespace paddock
