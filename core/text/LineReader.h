#pragma once

#include <QByteArrayList>
#include <optional>

namespace paddock {

// Cuts a stream of bytes into its non-empty lines.
class LineReader {
public:
    explicit LineReader(qsizetype maxLineBytes) : m_maxLineBytes(maxLineBytes) {}

    // The lines that these bytes complete, trimmed. Nothing once a line is too long.
    std::optional<QByteArrayList> feed(const QByteArray &bytes);

private:
    qsizetype m_maxLineBytes;
    QByteArray m_unfinished;
};

} // namespace paddock
