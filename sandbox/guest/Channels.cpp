#include "sandbox/guest/Channels.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

namespace paddock::guest {

namespace {

using wire::Type;

constexpr char endOfTransmission = 4;

sockaddr_in loopbackAddress(int port)
{
    return {.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

Descriptor withoutDelay(Descriptor socket)
{
    const int on = 1;
    setsockopt(*socket, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    return socket;
}

Descriptor connectedTo(const auto &address, int family)
{
    Descriptor connection(socket(family, SOCK_STREAM | SOCK_CLOEXEC, 0));
    const timeval patience{.tv_sec = 10};
    setsockopt(*connection, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    if (connect(*connection, reinterpret_cast<const sockaddr *>(&address), sizeof address) != 0)
        return Descriptor();
    return withoutDelay(std::move(connection));
}

} // namespace

void Channels::add(uint32_t id, Descriptor fd, Kind kind)
{
    fd.makeNonBlocking();
    m_conduits.emplace(id, Conduit{.fd = std::move(fd), .kind = kind, .reading = kind == Kind::Socket});
    pump(id);
}

void Channels::drop(uint32_t id)
{
    if (const auto dropped = m_conduits.extract(id))
        m_loop.watch(*dropped.mapped().fd, 0);
}

void Channels::receive(const wire::Frame &frame)
{
    const auto found = m_conduits.find(frame.id);
    if (found == m_conduits.end())
        return;
    Conduit &conduit = found->second;
    if (frame.type == Type::Data)
        conduit.unwritten += frame.payload;
    else if (frame.type == Type::Credit)
        conduit.credit += wire::decode<int64_t>(frame.payload).value_or(0);
    else if (conduit.kind == Kind::InputTerminal)
        conduit.unwritten += endOfTransmission;
    else if (frame.type == Type::Close || conduit.kind == Kind::InputPipe)
        conduit.closeAfterWriting = true;
    else
        conduit.endAfterWriting = true;
    pump(frame.id);
}

void Channels::pump(uint32_t id)
{
    Conduit &conduit = m_conduits.at(id);
    const int fd = *conduit.fd;
    if (!conduit.unwritten.empty()) {
        int64_t count = write(fd, conduit.unwritten.data(), conduit.unwritten.size());
        // What the other end will never read is dropped, but what it has already sent is still read.
        if (count < 0 && errno != EAGAIN) {
            count = static_cast<int64_t>(conduit.unwritten.size());
            conduit.closeAfterWriting |= !conduit.reading;
        }
        if (count > 0) {
            conduit.unwritten.erase(0, count);
            send(Type::Credit, id, wire::encode(count));
        }
    }
    if (conduit.unwritten.empty() && conduit.closeAfterWriting) {
        send(Type::Close, id);
        drop(id);
        return;
    }
    if (conduit.unwritten.empty() && std::exchange(conduit.endAfterWriting, false))
        shutdown(fd, SHUT_WR);

    if (const auto bytes =
            conduit.reading && conduit.credit > 0 ? readChunk(fd, conduit.credit) : std::nullopt) {
        conduit.credit -= static_cast<int64_t>(bytes->size());
        conduit.reading = !bytes->empty();
        send(conduit.reading ? Type::Data : Type::Eof, id, *bytes);
    }
    const int events =
        (conduit.reading && conduit.credit > 0 ? POLLIN : 0) | (conduit.unwritten.empty() ? 0 : POLLOUT);
    m_loop.watch(fd, static_cast<short>(events), [this, id] { pump(id); });
}

void Channels::connect(uint32_t id, int port)
{
    inBackground([this, id, port] {
        // A server told to listen on "localhost" may have taken either address.
        const auto connection = std::make_shared<Descriptor>(connectedTo(loopbackAddress(port), AF_INET));
        if (!*connection) {
            const sockaddr_in6 address{
                .sin6_family = AF_INET6, .sin6_port = htons(port), .sin6_addr = in6addr_loopback};
            *connection = connectedTo(address, AF_INET6);
        }
        m_loop.post([this, id, port, connection] {
            attempt(id, [&] {
                if (!*connection)
                    refuse("Nothing answers on port " + std::to_string(port) +
                           " in the sandbox. Start a server there.");
                send(Type::Reply, id);
                add(id, std::move(*connection), Kind::Socket);
            });
        });
    });
}

int Channels::listen()
{
    Descriptor listener =
        checked(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0), "open", "a port");
    sockaddr_in address = loopbackAddress(0);
    socklen_t length = sizeof address;
    auto *const generic = reinterpret_cast<sockaddr *>(&address);
    if (bind(*listener, generic, length) != 0 || ::listen(*listener, SOMAXCONN) != 0 ||
        getsockname(*listener, generic, &length) != 0)
        refuseWithErrno("open", "a port");
    const int port = ntohs(address.sin_port);
    m_listeners[port] = std::move(listener);
    accept(port);
    return port;
}

void Channels::accept(int port)
{
    const int listener = *m_listeners.at(port);
    Descriptor connection(accept4(listener, nullptr, nullptr, SOCK_CLOEXEC));
    // Out of descriptors, the listener stays readable: pause, or the loop would spin.
    const bool exhausted = !connection && errno != EAGAIN;
    m_loop.watch(listener, exhausted ? 0 : POLLIN, [this, port] { accept(port); });
    if (exhausted)
        m_loop.after(std::chrono::milliseconds(100), [this, port] { accept(port); });
    if (!connection)
        return;
    const uint32_t id = ++m_acceptedCount | wire::guestIdBit;
    send(Type::Accepted, id, wire::encode(int32_t{port}));
    add(id, withoutDelay(std::move(connection)), Kind::Socket);
}

} // namespace paddock::guest
