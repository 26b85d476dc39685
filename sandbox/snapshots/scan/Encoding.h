#pragma once

#include <array>
#include <cstdint>
#include <string>

namespace paddock::scan {

using Hash = std::array<unsigned char, 32>;

Hash hashOf(std::string_view bytes); // SHA-256

// Numbers are LEB128; a text is its length and its bytes.
class Encoder {
public:
    Encoder &number(uint64_t value);
    Encoder &text(std::string_view value);
    Encoder &hash(const Hash &value);

    std::string bytes;
};

// Throws Failure when the bytes end early.
class Decoder {
public:
    explicit Decoder(std::string_view bytes) : m_rest(bytes) {}

    uint64_t number();
    std::string_view text();
    Hash hash();
    std::string_view rest() const { return m_rest; }

private:
    std::string_view take(uint64_t size);

    std::string_view m_rest;
};

// Throws Failure unless the condition holds for data that was read.
void expectWellFormed(bool condition);

} // namespace paddock::scan
