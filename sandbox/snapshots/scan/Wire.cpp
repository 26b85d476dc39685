#include "sandbox/snapshots/scan/Wire.h"

#include "sandbox/snapshots/scan/Posix.h"

namespace paddock::scan {

namespace {

constexpr size_t wireBatchBytes = 128 << 10;

class SocketStream : public ByteStream {
public:
    explicit SocketStream(int socket) : m_socket(socket) {}

    std::string read() override
    {
        std::optional<std::string> bytes;
        while (!bytes)
            bytes = layout::readChunk(m_socket);
        return std::move(*bytes);
    }

    void write(std::string_view bytes) override { writeAll(m_socket, bytes, "to the snapshot connection"); }

private:
    int m_socket;
};

} // namespace

void Wire::send(Message::Type type, std::string_view body)
{
    m_outgoing += wire::encodeFrame(wire::Type::Data, static_cast<uint32_t>(type), body);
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
    while (true) {
        if (std::optional<wire::Frame> frame = m_decoder.next()) {
            expectWellFormed(frame->id <= static_cast<uint32_t>(Message::Type::Failed));
            return Message{static_cast<Message::Type>(frame->id), std::move(frame->payload)};
        }
        expectWellFormed(m_decoder.fault().empty());
        flush();
        const std::string more = m_stream->read();
        if (more.empty())
            return std::nullopt;
        m_decoder.feed(more);
    }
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
