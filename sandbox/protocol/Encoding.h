#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// A message lists its members once, in `void fields(auto &each) { each(a, b); }`. They travel in that order:
// a number, flag or enum as 8 little-endian bytes, a string or list as its length and then its content.
namespace paddock::wire {

constexpr size_t maxListItems = 1 << 20;

inline void appendNumber(std::string &bytes, uint64_t number, int width)
{
    for (int index = 0; index < width; ++index)
        bytes += static_cast<char>(number >> (8 * index));
}

inline uint64_t numberIn(std::string_view bytes)
{
    uint64_t number = 0;
    for (size_t index = 0; index < bytes.size(); ++index)
        number |= uint64_t{static_cast<uint8_t>(bytes[index])} << (8 * index);
    return number;
}

struct Encoder {
    std::string bytes;

    void operator()(const auto &...values) { (put(values), ...); }

    template <typename T>
    void put(const T &value)
    {
        if constexpr (std::is_scalar_v<T>) {
            appendNumber(bytes, static_cast<uint64_t>(value), 8);
        } else if constexpr (std::is_same_v<T, std::string>) {
            put(value.size());
            bytes += value;
        } else if constexpr (requires { value.begin(); }) {
            put(value.size());
            for (const auto &item : value)
                put(item);
        } else {
            const_cast<T &>(value).fields(*this);
        }
    }
};

struct Decoder {
    std::string_view rest;
    bool sound = true;

    void operator()(auto &...values) { (get(values), ...); }

    std::string_view take(uint64_t count)
    {
        sound = sound && count <= rest.size();
        const std::string_view taken = rest.substr(0, sound ? count : 0);
        rest.remove_prefix(taken.size());
        return taken;
    }

    template <typename T>
    void get(T &value)
    {
        if constexpr (std::is_scalar_v<T>) {
            value = static_cast<T>(numberIn(take(8)));
        } else if constexpr (std::is_same_v<T, std::string>) {
            value = take(numberIn(take(8)));
        } else if constexpr (requires { value.fill({}); }) {
            sound = numberIn(take(8)) == value.size() && sound;
            for (auto &item : value)
                get(item);
        } else if constexpr (requires { value.begin(); }) {
            value.clear();
            const uint64_t count = numberIn(take(8));
            sound = sound && count <= maxListItems;
            while (sound && value.size() < count)
                get(value.emplace_back());
        } else {
            value.fields(*this);
        }
    }
};

std::string encode(const auto &message)
{
    Encoder encoder;
    encoder.put(message);
    return std::move(encoder.bytes);
}

// Nothing unless the bytes are exactly one such message.
template <typename Message>
std::optional<Message> decode(std::string_view bytes)
{
    Decoder decoder{bytes};
    Message message{};
    decoder.get(message);
    if (!decoder.sound || !decoder.rest.empty())
        return std::nullopt;
    return message;
}

} // namespace paddock::wire
