#include "sandbox/guest/gate/Calls.h"

#include <array>
#include <cstring>
#include <fcntl.h>
#include <linux/limits.h>
#include <sys/time.h>
#include <sys/xattr.h>
#include <unistd.h>
#include <utime.h>

namespace paddock::guest {

namespace {

using Last = Caller::Last;

// How a call names its file.
enum class Form : uint8_t { Path, LinkPath, Descriptor, At };

// The first of the arguments that follow the file.
constexpr int restOf(Form form)
{
    return form == Form::At ? 2 : 1;
}

int folderOf(const Caller &caller, Form form, int first = 0)
{
    return form == Form::At ? caller.number(first) : AT_FDCWD;
}

// For calls that make or remove a name.
Place nameIn(const Caller &caller, Form form, int first = 0)
{
    return caller.place(folderOf(caller, form, first), caller.text(first + restOf(form) - 1), Last::Keep);
}

// For calls that change the file which a name leads to.
Place fileIn(const Caller &caller, Form form, int flags = 0)
{
    if (form == Form::Descriptor)
        return caller.placeOf(caller.number(0));
    const std::string path = caller.text(restOf(form) - 1);
    if (path.empty() && (flags & AT_EMPTY_PATH) != 0)
        return caller.placeOf(caller.number(0));
    const bool keeps = (form == Form::LinkPath || (flags & AT_SYMLINK_NOFOLLOW) != 0) && !path.ends_with('/');
    return caller.place(folderOf(caller, form), path, keeps ? Last::Keep : Last::Follow);
}

template <typename T>
T valueAt(const Caller &caller, int argument)
{
    T value{};
    std::memcpy(&value, caller.bytes(argument, sizeof value).data(), sizeof value);
    return value;
}

template <Form form>
Outcome openFile(Services services, const Caller &caller)
{
    constexpr int rest = restOf(form);
    return services.files.open(caller, folderOf(caller, form), caller.text(rest - 1), caller.number(rest),
                               caller.number(rest + 1));
}

Outcome createFile(Services services, const Caller &caller)
{
    return services.files.open(caller, AT_FDCWD, caller.text(0), O_CREAT | O_WRONLY | O_TRUNC,
                               caller.number(1));
}

template <Form form>
Outcome makeFolder(Services services, const Caller &caller)
{
    std::string path = caller.text(restOf(form) - 1);
    path.erase(std::max<size_t>(path.find_last_not_of('/') + 1, std::min<size_t>(path.size(), 1)));
    services.files.makeFolder(caller, caller.place(folderOf(caller, form), path, Last::Keep),
                              caller.number(restOf(form)));
    return {};
}

template <Form form>
Outcome makeNode(Services services, const Caller &caller)
{
    services.files.makeNode(caller, nameIn(caller, form), caller.number(restOf(form)));
    return {};
}

template <Form form>
Outcome makeLink(Services services, const Caller &caller)
{
    services.files.makeLink(caller.text(0), nameIn(caller, form, 1));
    return {};
}

template <Form form>
Outcome makeHardLink(Services services, const Caller &caller)
{
    const int flags = form == Form::At ? caller.number(4) : 0;
    const Place from =
        fileIn(caller, form, (flags & AT_SYMLINK_FOLLOW) != 0 ? flags : flags | AT_SYMLINK_NOFOLLOW);
    services.files.makeHardLink(from, nameIn(caller, form, restOf(form)));
    return {};
}

template <Form form, int flags = 0>
Outcome removeName(Services services, const Caller &caller)
{
    services.files.remove(caller, nameIn(caller, form), form == Form::At ? caller.number(2) : flags);
    return {};
}

template <Form form, bool hasFlags = false>
Outcome renameName(Services services, const Caller &caller)
{
    Place from = nameIn(caller, form);
    services.files.rename(caller, std::move(from), nameIn(caller, form, restOf(form)),
                          hasFlags ? caller.number(4) : 0);
    return {};
}

template <Form form>
Outcome setMode(Services services, const Caller &caller)
{
    services.files.setMode(fileIn(caller, form), caller.number(restOf(form)));
    return {};
}

Outcome setSize(Services services, const Caller &caller)
{
    services.files.setSize(fileIn(caller, Form::Path), static_cast<off_t>(caller.argument(1)));
    return {};
}

template <Form form>
Outcome setOwner(Services services, const Caller &caller)
{
    constexpr int rest = restOf(form);
    services.files.setOther(
        fileIn(caller, form, form == Form::At ? caller.number(4) : 0),
        [&](const char *path) { return chown(path, caller.number(rest), caller.number(rest + 1)); });
    return {};
}

template <Form form>
Outcome setAttribute(Services services, const Caller &caller)
{
    if (caller.argument(3) > XATTR_SIZE_MAX)
        throw CallFailed{E2BIG};
    services.files.setAttribute(fileIn(caller, form), caller.text(1), caller.bytes(2, caller.argument(3)),
                                caller.number(4));
    return {};
}

template <Form form>
Outcome removeAttribute(Services services, const Caller &caller)
{
    services.files.setOther(fileIn(caller, form),
                            [&](const char *path) { return removexattr(path, caller.text(1).c_str()); });
    return {};
}

timespec preciseTime(time_t time)
{
    return {time, 0};
}

timespec preciseTime(timeval time)
{
    return {time.tv_sec, time.tv_usec * 1000};
}

timespec preciseTime(timespec time)
{
    return {time.tv_sec,
            static_cast<uint32_t>(time.tv_nsec)}; // a 32-bit program leaves the upper half as it is
}

template <Form form, typename Time>
Outcome setTimes(Services services, const Caller &caller)
{
    constexpr int rest = restOf(form);
    const int flags = std::is_same_v<Time, timespec> ? caller.number(3) : 0;
    Place place =
        fileIn(caller, form == Form::At && caller.argument(1) == 0 ? Form::Descriptor : form, flags);
    std::array<timespec, 2> times{{{0, UTIME_NOW}, {0, UTIME_NOW}}};
    if (caller.argument(rest) != 0) {
        const auto given = valueAt<std::array<Time, 2>>(caller, rest);
        times = {preciseTime(given[0]), preciseTime(given[1])};
    }
    services.files.setTimes(std::move(place), times.data());
    return {};
}

Outcome bindSocket(Services services, const Caller &caller)
{
    return services.sockets.bind(caller);
}

Outcome connectSocket(Services services, const Caller &caller)
{
    return services.sockets.connect(caller);
}

Outcome sendTo(Services services, const Caller &caller)
{
    return services.sockets.sendTo(caller);
}

Outcome unavailable(Services, const Caller &)
{
    throw CallFailed{ENOSYS};
}

struct Entry {
    std::string_view call;
    Handler handler;
    bool isNativeOnly = false; // a 32-bit program lays out its arguments otherwise, and has a newer call too
};

using enum Form;
constexpr Entry entries[] = {
    {"open", openFile<Path>},
    {"openat", openFile<At>},
    {"creat", createFile},
    {"mkdir", makeFolder<Path>},
    {"mkdirat", makeFolder<At>},
    {"mknod", makeNode<Path>},
    {"mknodat", makeNode<At>},
    {"symlink", makeLink<Path>},
    {"symlinkat", makeLink<At>},
    {"link", makeHardLink<Path>},
    {"linkat", makeHardLink<At>},
    {"unlink", removeName<Path>},
    {"rmdir", removeName<Path, AT_REMOVEDIR>},
    {"unlinkat", removeName<At>},
    {"rename", renameName<Path>},
    {"renameat", renameName<At>},
    {"renameat2", renameName<At, true>},
    {"chmod", setMode<Path>},
    {"fchmod", setMode<Descriptor>},
    {"fchmodat", setMode<At>},
    {"truncate", setSize},
    {"truncate64", unavailable},
    {"chown", setOwner<Path>, true},
    {"lchown", setOwner<LinkPath>, true},
    {"fchown", setOwner<Descriptor>, true},
    {"chown32", setOwner<Path>},
    {"lchown32", setOwner<LinkPath>},
    {"fchown32", setOwner<Descriptor>},
    {"fchownat", setOwner<At>},
    {"setxattr", setAttribute<Path>},
    {"lsetxattr", setAttribute<LinkPath>},
    {"fsetxattr", setAttribute<Descriptor>},
    {"removexattr", removeAttribute<Path>},
    {"lremovexattr", removeAttribute<LinkPath>},
    {"fremovexattr", removeAttribute<Descriptor>},
    {"utime", setTimes<Path, time_t>, true},
    {"utimes", setTimes<Path, timeval>, true},
    {"futimesat", setTimes<At, timeval>, true},
    {"utimensat", setTimes<At, timespec>, true},
    {"utimensat_time64", setTimes<At, timespec>},
    {"bind", bindSocket},
    {"connect", connectSocket},
    {"sendto", sendTo},
};

} // namespace

Handler handlerFor(std::string_view call, bool isNative)
{
    for (const Entry &entry : entries) {
        if (entry.call == call)
            return entry.isNativeOnly && !isNative ? unavailable : entry.handler;
    }
    return nullptr;
}

} // namespace paddock::guest
