#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace paddock::wire {

// The guest's first line. What precedes it, such as a login shell's chatter, is skipped.
constexpr std::string_view greetingStart = "paddock-guest protocol ";
constexpr std::string_view greeting = "paddock-guest protocol 4\n";
constexpr size_t maxBytesBeforeGreeting = 64 << 10;

constexpr size_t maxTransferBytes = 64 << 20;
constexpr size_t maxPayloadBytes = maxTransferBytes + (1 << 20);
constexpr size_t chunkBytes = 64 << 10;
// How much either side may send on a channel before the other gives Credit for what it has consumed.
constexpr int64_t windowBytes = 512 << 10;
// Set in the ids that the guest picks.
constexpr uint32_t guestIdBit = 1U << 31;

// Messages.h has the payloads.
enum class Type : uint8_t {
    // Requests of the host. Each gets one Reply or Failure of the same id.
    Hello = 1,
    Spawn,
    Stat,
    Read,
    ReadLines,
    Write,
    List,
    Mapped,
    Written,
    Connect,
    Listen,
    Scan,
    Collect,
    Inspect,
    Release,
    // Guarding.h says who sends these to whom.
    Brief,
    Settle,
    Judge,
    Touch,
    Vouch,
    Reply,
    Failure,
    // From the host, unanswered.
    Stop,
    Resize,
    Watch,
    Freeze,
    // From the guest, unasked.
    Out,
    Err,
    Ended,
    Gone,
    Changed,
    Accepted,
    // Both ways, on a channel. A process's input is the channel of its id.
    Data,
    Credit,
    Eof,
    Close,
};

// On the wire: the payload's length (4 bytes, little-endian), the type (1), the id (4), the payload.
struct Frame {
    Type type = Type::Reply;
    uint32_t id = 0;
    std::string payload;
};

std::string frameHead(Type type, uint32_t id, size_t payloadBytes);
std::string encodeFrame(Type type, uint32_t id, std::string_view payload);

// Cuts untrusted bytes into frames. After the first fault it gives no more.
class FrameDecoder {
public:
    enum class Start { AtFrame, AtGreeting };
    explicit FrameDecoder(Start start = Start::AtFrame) : m_awaitsGreeting(start == Start::AtGreeting) {}

    void feed(std::string_view bytes);
    std::optional<Frame> next();
    bool awaitsGreeting() const { return m_awaitsGreeting; }
    const std::string &fault() const { return m_fault; } // empty while all is well

private:
    void findGreeting();

    bool m_awaitsGreeting;
    std::string m_buffer;
    size_t m_offset = 0;
    std::string m_fault;
};

} // namespace paddock::wire
