#pragma once

#include "sandbox/guest/Loop.h"

namespace paddock::guest {

// Joins descriptors to the host's channels, reading only as far as the host has given credit.
class Channels {
public:
    explicit Channels(Loop &loop) : m_loop(loop) {}

    enum class Kind { Socket, InputPipe, InputTerminal };
    void add(uint32_t id, Descriptor fd, Kind kind);
    void drop(uint32_t id);
    void receive(const wire::Frame &frame);

    void connect(uint32_t id, int port);
    // Hands each connection to a new loopback port over to the host, and gives that port.
    int listen();

private:
    struct Conduit {
        Descriptor fd;
        Kind kind;
        std::string unwritten;
        int64_t credit = wire::windowBytes;
        bool reading = false;
        bool endAfterWriting = false;
        bool closeAfterWriting = false;
    };

    void pump(uint32_t id);
    void accept(int port);

    Loop &m_loop;
    std::map<uint32_t, Conduit> m_conduits;
    std::map<int, Descriptor> m_listeners; // by port
    uint32_t m_acceptedCount = 0;
};

} // namespace paddock::guest
