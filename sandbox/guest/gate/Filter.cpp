#include "sandbox/guest/gate/Filter.h"

#include <algorithm>
#include <fcntl.h>
#include <linux/landlock.h>
#include <seccomp.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace paddock::guest {

namespace {

using Program = std::vector<sock_filter>;

// A second view of the files would get round the gate's paths, so nothing can be mounted.
constexpr std::string_view forbidden =
    " acct add_key bpf delete_module fanotify_init finit_module fsconfig fsmount fsopen fspick init_module "
    "ioperm "
    "iopl kexec_file_load kexec_load keyctl lookup_dcookie mount mount_setattr move_mount open_by_handle_at "
    "open_tree perf_event_open pivot_root quotactl quotactl_fd reboot request_key swapoff swapon syslog "
    "umount "
    "umount2 uselib userfaultfd vhangup vm86 vm86old ";
// These keep their arguments where a filter cannot see them. Programs fall back on older calls.
constexpr std::string_view absent = " io_uring_enter io_uring_register io_uring_setup openat2 socketcall ";

// From here on, numbers are the same on all architectures. A call that is newer than this filter is absent
// too, since it may be one more way to change a file.
constexpr int firstUnknownCall = 451;
constexpr uint32_t harmlessNewCalls[] = {453 /* map_shadow_stack */, 454, 455, 456 /* futex_* */,
                                         462 /* mseal */};

// Newer than the headers of the oldest system that builds Paddock.
constexpr unsigned long waitKillable = 1UL << 5;
constexpr uint64_t landlockResolveUnix = 1ULL << 16;

constexpr sock_filter load(uint32_t offset)
{
    return BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offset);
}

constexpr sock_filter loadArgument(int index, bool upperHalf = false)
{
    static_assert(std::endian::native == std::endian::little);
    return load(offsetof(seccomp_data, args) + 8 * index + (upperHalf ? 4 : 0));
}

constexpr sock_filter give(uint32_t action)
{
    return BPF_STMT(BPF_RET | BPF_K, action);
}

constexpr sock_filter allow = give(SECCOMP_RET_ALLOW);
constexpr sock_filter stop = give(SECCOMP_RET_USER_NOTIF);

constexpr sock_filter failWith(int error)
{
    return give(SECCOMP_RET_ERRNO | error);
}

// Runs `then`, which ends in a verdict, if the test holds for what was loaded last.
void addIf(Program &program, uint16_t test, uint32_t value, const Program &then)
{
    program.push_back(BPF_JUMP(BPF_JMP | test | BPF_K, value, 1, 0));
    program.push_back(BPF_STMT(BPF_JMP | BPF_JA, static_cast<uint32_t>(then.size())));
    program.insert(program.end(), then.begin(), then.end());
}

Program byArgument(int index, std::initializer_list<uint32_t> values, sock_filter verdict,
                   sock_filter otherwise)
{
    Program program{loadArgument(index)};
    for (const uint32_t value : values)
        addIf(program, BPF_JEQ, value, {verdict});
    program.push_back(otherwise);
    return program;
}

Program forOpen(int flagsArgument, bool stopsReads)
{
    Program program{loadArgument(flagsArgument)};
    addIf(program, BPF_JSET, O_PATH, {allow});
    addIf(program, BPF_JSET, O_WRONLY | O_RDWR | O_CREAT | O_TRUNC, {stop});
    addIf(program, BPF_JSET, O_DIRECTORY, {allow});
    program.push_back(stopsReads ? stop : allow);
    return program;
}

// Empty for a call that is allowed as it is.
Program rulesFor(std::string_view call, bool isGated, bool stopsReads)
{
    const std::string word = ' ' + std::string(call) + ' ';
    if (forbidden.find(word) != std::string_view::npos)
        return {failWith(EPERM)};
    if (absent.find(word) != std::string_view::npos)
        return {failWith(ENOSYS)};
    if (call == "open" || call == "openat")
        return forOpen(call == "open" ? 1 : 2, stopsReads);
    if (call == "ioctl")
        return byArgument(1, {TIOCSTI, TIOCLINUX}, failWith(EPERM), allow);
    if (call == "socket")
        return byArgument(0, {AF_UNIX, AF_INET, AF_INET6, AF_NETLINK}, allow, failWith(EAFNOSUPPORT));
    // The gate could not read the paths of a process that hides its memory, so each is told that it does.
    if (call == "prctl")
        return byArgument(0, {PR_SET_DUMPABLE, PR_GET_DUMPABLE}, failWith(0), allow);
    if (call == "sendto") {
        Program program{loadArgument(4, true)};
        addIf(program, BPF_JEQ, 0, byArgument(4, {0}, allow, stop));
        program.push_back(stop);
        return program;
    }
    return isGated ? Program{stop} : Program();
}

// sendmsg hides its address from a filter. Linux 7.1 can keep it from the host's datagram sockets.
void confineSockets()
{
    const landlock_ruleset_attr rules{.handled_access_fs = landlockResolveUnix};
    if (const Descriptor ruleset(
            static_cast<int>(syscall(SYS_landlock_create_ruleset, &rules, sizeof rules, 0)));
        ruleset)
        syscall(SYS_landlock_restrict_self, *ruleset, 0);
}

} // namespace

Filter::Filter(bool stopsReads) : m_program{load(offsetof(seccomp_data, arch))}
{
    addArchitecture(seccomp_arch_native(), stopsReads);
    if (seccomp_arch_native() == SCMP_ARCH_X86_64)
        addArchitecture(SCMP_ARCH_X86, stopsReads);
    m_program.push_back(failWith(ENOSYS));
}

void Filter::addArchitecture(uint32_t architecture, bool stopsReads)
{
    Program program{load(offsetof(seccomp_data, nr))};
    for (int number = 0; number < firstUnknownCall; ++number) {
        const std::unique_ptr<char, decltype(&free)> name(
            seccomp_syscall_resolve_num_arch(architecture, number), free);
        const Handler handler =
            name ? guest::handlerFor(name.get(), architecture == seccomp_arch_native()) : nullptr;
        if (handler)
            m_handlers[{architecture, number}] = handler;
        if (const Program rules = name ? rulesFor(name.get(), handler != nullptr, stopsReads) : Program();
            !rules.empty())
            addIf(program, BPF_JEQ, number, rules);
    }
    for (const uint32_t number : harmlessNewCalls)
        addIf(program, BPF_JEQ, number, {allow});
    addIf(program, BPF_JGE, firstUnknownCall, {failWith(ENOSYS)});
    program.push_back(allow);
    addIf(m_program, BPF_JEQ, architecture, program);
}

Descriptor Filter::install() const
{
    if (const std::string scope = layout::smallFile("/proc/sys/kernel/yama/ptrace_scope"); scope > "2")
        refuse("The sandbox must read its commands' system calls, which kernel.yama.ptrace_scope forbids on "
               "this machine. Set it to 1, or use the ssh driver.");
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    confineSockets();
    const sock_fprog program{static_cast<uint16_t>(m_program.size()),
                             const_cast<sock_filter *>(m_program.data())};
    constexpr unsigned long flags = SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_SPEC_ALLOW;
    // Without waitKillable, which came with Linux 5.19, a signal can make a command repeat a call.
    long listener = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags | waitKillable, &program);
    if (listener < 0 && errno == EINVAL)
        listener = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &program);
    if (listener < 0 && errno == EBUSY)
        refuse("Paddock itself runs under a program that intercepts system calls, as LXD and WSL's mirrored "
               "networking do, and Linux allows only one. Run it outside, or use the ssh driver.");
    return checked(static_cast<int>(listener), "filter", "system calls");
}

Handler Filter::handlerFor(const seccomp_data &call) const
{
    return m_handlers.at({call.arch, call.nr});
}

} // namespace paddock::guest
