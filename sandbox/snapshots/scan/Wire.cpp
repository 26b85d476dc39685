#include "sandbox/snapshots/scan/Wire.h"

#include "sandbox/snapshots/scan/Posix.h"

#include <sys/socket.h>

namespace paddock::scan {

namespace {

constexpr size_t frameHeadBytes = 5; // the type, then the body's size, low byte first
constexpr size_t wireBatchBytes = 128 << 10;

class SocketStream : public ByteStream {
public:
    explicit SocketStream(int socket) : m_socket(socket) {}

    std::string read() override
    {
        std::array<char, 64 << 10> buffer;
        ssize_t count = 0;
        do {
            count = recv(m_socket, buffer.data(), buffer.size(), 0);
        } while (count < 0 && errno == EINTR);
        return {buffer.data(), static_cast<size_t>(std::max<ssize_t>(count, 0))};
    }

    void write(std::string_view bytes) override
    {
        while (!bytes.empty()) {
            const ssize_t count = ::send(m_socket, bytes.data(), bytes.size(), MSG_NOSIGNAL);
            if (count >= 0)
                bytes.remove_prefix(count);
            else if (errno != EINTR)
                throwSystemError("write to", "the snapshot connection");
        }
    }

private:
    int m_socket;
};

} // namespace

void Wire::send(Message::Type type, std::string_view body)
{
    m_outgoing += static_cast<char>(type);
    for (size_t byte = 0; byte < frameHeadBytes - 1; ++byte)
        m_outgoing += static_cast<char>(body.size() >> (8 * byte));
    m_outgoing += body;
    if (m_outgoing.size() >= wireBatchBytes)
        flush();
}

void Wire::flush()
{
    if (!m_outgoing.empty())
        m_stream->write(std::exchange(m_outgoing, {}));
}

std::optional<Message> Wire::receive()
{
    if (!fill(frameHeadBytes))
        return std::nullopt;
    const auto type = static_cast<uint8_t>(m_incoming[m_consumed]);
    size_t size = 0;
    for (size_t byte = 0; byte < frameHeadBytes - 1; ++byte)
        size |= size_t{static_cast<uint8_t>(m_incoming[m_consumed + 1 + byte])} << (8 * byte);
    expectWellFormed(type <= static_cast<uint8_t>(Message::Type::Failed) && size <= maxBodyBytes);
    if (!fill(frameHeadBytes + size))
        return std::nullopt;
    Message message{static_cast<Message::Type>(type), m_incoming.substr(m_consumed + frameHeadBytes, size)};
    m_consumed += frameHeadBytes + size;
    return message;
}

bool Wire::fill(size_t size)
{
    while (m_incoming.size() - m_consumed < size) {
        flush();
        const std::string more = m_stream->read();
        if (more.empty())
            return false;
        m_incoming.erase(0, std::exchange(m_consumed, 0)).append(more);
    }
    return true;
}

bool isAnswered(const Step &step)
{
    return step.action == Step::Action::Sync || step.action == Step::Action::End;
}

std::unique_ptr<ByteStream> socketStream(int socket)
{
    return std::make_unique<SocketStream>(socket);
}

} // namespace paddock::scan
