#include "sandbox/protocol/Frame.h"

#include "sandbox/protocol/Encoding.h"

namespace paddock::wire {

namespace {
constexpr size_t headerBytes = 9;
}

std::string frameHead(Type type, uint32_t id, size_t payloadBytes)
{
    std::string bytes;
    appendNumber(bytes, payloadBytes, 4);
    appendNumber(bytes, static_cast<uint8_t>(type), 1);
    appendNumber(bytes, id, 4);
    return bytes;
}

std::string encodeFrame(Type type, uint32_t id, std::string_view payload)
{
    std::string bytes = frameHead(type, id, payload.size());
    bytes += payload;
    return bytes;
}

void FrameDecoder::feed(std::string_view bytes)
{
    if (!m_fault.empty())
        return;
    m_buffer.erase(0, m_offset);
    m_offset = 0;
    if (m_buffer.empty() && m_buffer.capacity() > 4 * windowBytes)
        m_buffer.shrink_to_fit();
    m_buffer += bytes;
    if (m_awaitsGreeting)
        findGreeting();
}

void FrameDecoder::findGreeting()
{
    const std::string_view text = std::string_view(m_buffer).substr(0, maxBytesBeforeGreeting);
    const size_t start = text.find(greetingStart);
    if (text.find('\n', start) == std::string_view::npos) {
        if (text.size() == maxBytesBeforeGreeting)
            m_fault = "it sent no greeting";
    } else if (text.substr(start).starts_with(greeting)) {
        m_awaitsGreeting = false;
        m_offset = start + greeting.size();
    } else {
        m_fault = "it speaks another version of the protocol; use the paddock-guest of this Paddock";
    }
}

std::optional<Frame> FrameDecoder::next()
{
    const std::string_view rest = std::string_view(m_buffer).substr(m_offset);
    if (m_awaitsGreeting || !m_fault.empty() || rest.size() < headerBytes)
        return std::nullopt;

    const size_t length = numberIn(rest.substr(0, 4));
    const auto type = static_cast<Type>(rest[4]);
    if (type < Type::Hello || type > Type::Close)
        m_fault = "it sent a frame of an unknown type";
    else if (length > maxPayloadBytes)
        m_fault = "it sent a frame that is too long";
    if (!m_fault.empty() || rest.size() < headerBytes + length)
        return std::nullopt;

    m_offset += headerBytes + length;
    return Frame{type, static_cast<uint32_t>(numberIn(rest.substr(5, 4))),
                 std::string(rest.substr(headerBytes, length))};
}

} // namespace paddock::wire
