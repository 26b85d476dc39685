#pragma once

#include "core/text/Secrets.h"

namespace paddock {

// Blanks secrets out of a stream, also one that arrives in pieces.
class StreamScrubber {
public:
    explicit StreamScrubber(Secrets secrets) : m_secrets(std::move(secrets)) {}

    // Holds back an ending that may be the start of a secret.
    QByteArray add(const QByteArray &bytes);
    QByteArray finish() { return m_secrets.scrub(std::exchange(m_held, {})); }

private:
    Secrets m_secrets;
    QByteArray m_held;
};

} // namespace paddock
