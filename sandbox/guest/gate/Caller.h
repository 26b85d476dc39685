#pragma once

#include "sandbox/guest/Posix.h"

#include <functional>
#include <linux/seccomp.h>
#include <sys/stat.h>

namespace paddock::guest {

// Thrown to end a system call with this errno.
struct CallFailed {
    int error = errno;
};

// Passes a system call's result on, or throws its errno.
inline long orFail(long result)
{
    if (result < 0)
        throw CallFailed();
    return result;
}

// What a command gets back from a system call that the gate made for it.
struct Outcome {
    long value = 0;
    Descriptor file; // becomes the command's, and its number the value
    bool closeOnExec = false;
    std::function<Outcome()> waits; // the rest, when that may block
};

// Where a command's path leads. It holds still only while the gate is locked.
struct Place {
    Descriptor folder; // empty when the file was reached by a descriptor and has no name any more
    std::string name;
    Descriptor file; // with O_PATH; empty when there is none
    struct stat status{};
    std::string path; // absolute and free of symlinks; empty when too long to tell
    bool wantsFolder = false;

    bool isFolder() const { return file && S_ISDIR(status.st_mode); }
    bool isRegular() const { return file && S_ISREG(status.st_mode); }
    bool isLink() const { return file && S_ISLNK(status.st_mode); }
    void requireFile() const;
    // Looks again at what the name holds.
    void look();
};

// A thread of a command, stopped in a system call. What its arguments point to is read once, and the gate
// acts on that copy, so the command cannot swap it after a check.
class Caller {
public:
    enum class Last : uint8_t { Follow, Keep };

    Caller(int listener, const seccomp_notif &notice) : m_listener(listener), m_notice(notice) {}

    uint64_t argument(int index) const { return m_notice.data.args[index]; }
    int number(int index) const { return static_cast<int>(argument(index)); }
    std::string bytes(int index, size_t size) const;
    std::string text(int index) const;

    // As the kernel would resolve it for this thread. `folder` is one of its descriptors, or AT_FDCWD.
    Place place(int folder, const std::string &path, Last last) const;
    Place placeOf(int descriptor) const;
    // Shares its state with the command's own.
    Descriptor borrow(int descriptor) const;
    Descriptor openTerminal(int flags) const;
    Descriptor openOwn(const std::string &entry) const; // such as "cwd"
    mode_t creationMask() const;
    pid_t thread() const { return static_cast<pid_t>(m_notice.pid); }
    std::string program() const;

    // On its standard error, where an errno would not say enough.
    void tell(const std::string &text) const;

    bool isWaiting() const;
    void answer(Outcome outcome) const;
    void fail(int error) const;

private:
    std::string procPath(const std::string &entry) const;
    long statusField(std::string_view name, int base) const;
    Place followFrom(Descriptor start, const std::string &path, Last last) const;
    void send(long value, int error) const;

    int m_listener;
    seccomp_notif m_notice;
};

} // namespace paddock::guest
