#include "sandbox/layout/GitIndex.h"

#include <algorithm>
#include <cstdint>

namespace paddock::layout {

namespace {

constexpr size_t headerBytes = 12;
constexpr size_t modeAt = 24;
constexpr size_t statBytes = 40;
constexpr size_t extendedFlag = 0x4000;
constexpr size_t lengthMask = 0xfff;
constexpr size_t sha1Bytes = 20;
constexpr size_t sha256Bytes = 32;

size_t bigEndian(std::string_view bytes)
{
    size_t number = 0;
    for (const char byte : bytes)
        number = number << 8 | uint8_t(byte);
    return number;
}

// In version 4 each name begins with how much to drop from the end of the one before.
size_t takeDropCount(std::string_view index, size_t &at)
{
    size_t count = 0;
    while (at < index.size()) {
        const uint8_t byte = index[at++];
        count = count << 7 | (byte & 0x7f);
        if (byte < 0x80)
            break;
        ++count;
    }
    return count;
}

std::optional<GitIndex> parseWith(std::string_view bytes, size_t idBytes)
{
    const bool sharesPrefixes = bigEndian(bytes.substr(4, 4)) == 4;
    GitIndex index{idBytes};
    std::string path;
    size_t entry = headerBytes;
    for (size_t left = bigEndian(bytes.substr(8, 4)); left > 0; --left) {
        size_t at = entry + statBytes + idBytes;
        if (at >= bytes.size())
            return std::nullopt;
        const size_t flags = bigEndian(bytes.substr(at, 2));
        at += flags & extendedFlag ? 4 : 2;
        const std::string_view head = bytes.substr(entry, at - entry);
        const size_t dropped = sharesPrefixes ? takeDropCount(bytes, at) : path.size();
        const size_t end = bytes.find('\0', at);
        if (end == bytes.npos || dropped > path.size())
            return std::nullopt;
        path.replace(path.size() - dropped, dropped, bytes.substr(at, end - at));
        if (std::min(path.size(), lengthMask) != (flags & lengthMask))
            return std::nullopt;
        index.entries.push_back({path, std::string(head)});
        entry = sharesPrefixes ? end + 1 : entry + (end - entry + 8) / 8 * 8;
    }
    // An extension that may be ignored begins with a capital.
    for (; entry + 8 + idBytes <= bytes.size(); entry += 8 + bigEndian(bytes.substr(entry + 4, 4)))
        index.isPartial = index.isPartial || bytes[entry] > 'Z';
    return entry + idBytes == bytes.size() ? std::optional(std::move(index)) : std::nullopt;
}

} // namespace

int GitIndex::Entry::stage(size_t idBytes) const
{
    return head[statBytes + idBytes] >> 4 & 3;
}

std::string GitIndex::Entry::meaning() const
{
    return head.substr(modeAt, 4) + head.substr(statBytes);
}

std::optional<GitIndex> GitIndex::parse(std::string_view bytes)
{
    if (bytes.size() < headerBytes || !bytes.starts_with("DIRC"))
        return std::nullopt;
    auto index = parseWith(bytes, sha1Bytes);
    return index ? index : parseWith(bytes, sha256Bytes);
}

std::string GitIndex::bytes() const
{
    std::string bytes("DIRC\0\0\0\3", 8);
    for (int shift = 24; shift >= 0; shift -= 8)
        bytes += static_cast<char>(entries.size() >> shift);
    for (const auto &[path, head] : entries)
        bytes.append(head).append(path).append(8 - (head.size() + path.size()) % 8, '\0');
    return bytes;
}

} // namespace paddock::layout
