#pragma once

#include "core/agent/Secrets.h"

namespace paddock {

// Blanks secrets out of a stream, also one that arrives in pieces.
class StreamScrubber {
public:
    explicit StreamScrubber(const Secrets &secrets);

    // Holds back an ending that may be the start of a secret.
    QByteArray add(const QByteArray &bytes);
    QByteArray finish() { return std::exchange(m_held, {}); }

private:
    Secrets m_secrets;
    QByteArrayList m_values;
    QByteArray m_held;
};

} // namespace paddock
