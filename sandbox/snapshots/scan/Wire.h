#pragma once

#include "sandbox/protocol/Encoding.h"
#include "sandbox/protocol/Frame.h"
#include "sandbox/snapshots/scan/Site.h"

#include <memory>

// What the host and the scan service say to each other. Both come from the same build.

namespace paddock::scan {

// Both calls block. Writing throws Failure once the other side has gone.
class ByteStream {
public:
    virtual ~ByteStream() = default;
    virtual std::string read() = 0; // empty at the end
    virtual void write(std::string_view bytes) = 0;
};

struct Message {
    enum class Type : uint8_t { Reset, Scan, Cache, Step, Copy, Object, Progress, Done, Failed };

    Type type = Type::Failed;
    std::string body;

    template <typename Payload>
    Payload as() const
    {
        std::optional<Payload> payload = wire::decode<Payload>(body);
        expectWellFormed(payload.has_value());
        return std::move(payload).value_or(Payload());
    }
};

struct Reset {
    Rules rules;
    std::string cache;

    void fields(auto &each) { each(rules, cache); }
};

struct Copy {
    std::string source;
    Rules rules;

    void fields(auto &each) { each(source, rules); }
};

// Sends messages in batches, as frames of the guest's protocol whose id is the message's type.
class Wire {
public:
    static constexpr size_t maxCacheBytes = wire::maxTransferBytes;

    explicit Wire(std::unique_ptr<ByteStream> stream) : m_stream(std::move(stream)) {}

    void send(Message::Type type, std::string_view body);
    void flush();
    // Flushes before it waits. Absent at the end.
    std::optional<Message> receive();

private:
    std::unique_ptr<ByteStream> m_stream;
    std::string m_outgoing;
    wire::FrameDecoder m_decoder;
};

// The service answers these steps, with the first failure since the last answer.
bool isAnswered(const Step &step);

// The workspace that serveWorkspace() serves at the other end. Nothing that it sends is trusted.
std::unique_ptr<Site> remoteSite(std::unique_ptr<ByteStream> stream);
std::unique_ptr<ByteStream> socketStream(int socket);

} // namespace paddock::scan
