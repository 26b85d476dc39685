#include "sandbox/snapshots/scan/Encoding.h"

#include "sandbox/snapshots/scan/Posix.h"

#include <cstring>

// Unlike EVP, these calls load no providers, which would cost start-up time and megabytes in the guest.
#define OPENSSL_SUPPRESS_DEPRECATED
#include <openssl/sha.h>

namespace paddock::scan {

Hash hashOf(std::string_view bytes)
{
    SHA256_CTX context;
    SHA256_Init(&context);
    SHA256_Update(&context, bytes.data(), bytes.size());
    Hash hash;
    SHA256_Final(hash.data(), &context);
    return hash;
}

Encoder &Encoder::number(uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        bytes += static_cast<char>(value | 0x80);
    bytes += static_cast<char>(value);
    return *this;
}

Encoder &Encoder::text(std::string_view value)
{
    number(value.size()).bytes += value;
    return *this;
}

Encoder &Encoder::hash(const Hash &value)
{
    bytes.append(reinterpret_cast<const char *>(value.data()), value.size());
    return *this;
}

std::string_view Decoder::take(uint64_t size)
{
    expectWellFormed(size <= m_rest.size());
    const std::string_view taken = m_rest.substr(0, size);
    m_rest.remove_prefix(size);
    return taken;
}

uint64_t Decoder::number()
{
    uint64_t value = 0;
    for (int shift = 0;; shift += 7) {
        expectWellFormed(shift < 64);
        const auto byte = static_cast<unsigned char>(take(1)[0]);
        value |= static_cast<uint64_t>(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
}

std::string_view Decoder::text()
{
    return take(number());
}

Hash Decoder::hash()
{
    Hash value;
    std::memcpy(value.data(), take(value.size()).data(), value.size());
    return value;
}

void expectWellFormed(bool condition)
{
    if (!condition)
        throw Damage("Snapshot data is malformed. Choose another snapshot, or take a new one.");
}

} // namespace paddock::scan
