#include "sandbox/guest/gate/SocketCalls.h"

#include <cstring>
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

namespace paddock::guest {

namespace {

constexpr size_t pathOffset = offsetof(sockaddr_un, sun_path);
constexpr size_t maxDatagramBytes = 4 << 20;

std::string addressIn(const Caller &caller, int argument)
{
    const int size = caller.number(argument + 1);
    if (size < 0 || std::cmp_greater(size, sizeof(sockaddr_storage)))
        throw CallFailed{EINVAL};
    return caller.bytes(argument, size);
}

// Empty for any other family, and for an abstract name, which the network's namespace keeps apart.
std::string pathIn(const std::string &address)
{
    sa_family_t family = AF_UNSPEC;
    std::memcpy(&family, address.data(), std::min(sizeof family, address.size()));
    return family == AF_UNIX && address.size() > pathOffset ? &address[pathOffset] : "";
}

std::string addressOf(const std::string &path)
{
    const sa_family_t family = AF_UNIX;
    return std::string(reinterpret_cast<const char *>(&family), pathOffset) + path;
}

const sockaddr *asAddress(const std::string &address)
{
    return reinterpret_cast<const sockaddr *>(address.data());
}

} // namespace

Outcome SocketCalls::bind(const Caller &caller)
{
    const Descriptor socket = caller.borrow(caller.number(0));
    std::string address = addressIn(caller, 1);
    const std::string path = pathIn(address);
    if (path.empty())
        return {orFail(::bind(*socket, asAddress(address), address.size()))};

    Place place = caller.place(AT_FDCWD, path, Caller::Last::Keep);
    if (place.file)
        throw CallFailed{EADDRINUSE};
    m_files.prepareSpecial(place);
    // A socket remembers its name as it was given, so that is kept wherever it means the same to the guest.
    orFail(fchdir(*caller.openOwn("cwd")));
    if (layout::realPath(path.find('/') == std::string::npos ? "." : layout::parentOf(path)) !=
            layout::parentOf(place.path) ||
        path.starts_with("/proc/")) {
        orFail(fchdir(*place.folder));
        address = addressOf(place.name);
    }
    umask(caller.creationMask());
    orFail(::bind(*socket, asAddress(address), address.size()));

    place.look();
    std::erase_if(m_own, [](const auto &entry) {
        struct stat status{};
        return fstat(*entry.second, &status) != 0 || status.st_nlink == 0;
    });
    m_own[{place.status.st_dev, place.status.st_ino}] = std::move(place.file);
    return {};
}

bool SocketCalls::mayReach(const Place &place) const
{
    struct statx status{};
    return m_own.contains({place.status.st_dev, place.status.st_ino}) ||
           (statx(*place.file, "", AT_EMPTY_PATH, 0, &status) == 0 &&
            (status.stx_attributes & STATX_ATTR_MOUNT_ROOT) != 0);
}

Outcome SocketCalls::reach(const Caller &caller, int addressArgument, const Reach &action) const
{
    const auto socket = std::make_shared<Descriptor>(caller.borrow(caller.number(0)));
    const auto target = std::make_shared<Descriptor>();
    std::string address = addressIn(caller, addressArgument);
    if (const std::string path = pathIn(address); !path.empty()) {
        Place place = caller.place(AT_FDCWD, path, Caller::Last::Follow);
        place.requireFile();
        // As for a socket that nobody listens on, which is what one from an earlier sandbox is.
        if (!mayReach(place))
            throw CallFailed{ECONNREFUSED};
        *target = std::move(place.file);
        address = addressOf(pathOf(**target));
    }
    const auto finish = [socket, target, address, action] {
        return Outcome{orFail(action(**socket, address))};
    };
    return (fcntl(**socket, F_GETFL) & O_NONBLOCK) != 0 && !*target ? finish() : Outcome{.waits = finish};
}

Outcome SocketCalls::connect(const Caller &caller) const
{
    return reach(caller, 1, [](int socket, const std::string &address) {
        return ::connect(socket, asAddress(address), address.size());
    });
}

Outcome SocketCalls::sendTo(const Caller &caller) const
{
    const std::string bytes = caller.bytes(1, std::min<size_t>(caller.argument(2), maxDatagramBytes));
    return reach(caller, 4, [bytes, flags = caller.number(3)](int socket, const std::string &address) {
        return sendto(socket, bytes.data(), bytes.size(), flags, asAddress(address), address.size());
    });
}

} // namespace paddock::guest
