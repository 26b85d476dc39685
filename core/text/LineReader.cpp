#include "core/text/LineReader.h"

namespace paddock {

std::optional<QByteArrayList> LineReader::feed(const QByteArray &bytes)
{
    QByteArrayList lines;
    const QByteArrayList pieces = bytes.split('\n');
    for (qsizetype index = 0; index < pieces.size(); ++index) {
        if (m_unfinished.size() > m_maxLineBytes)
            break;
        if (index > 0)
            lines.append(std::exchange(m_unfinished, {}).trimmed());
        m_unfinished += pieces[index];
    }
    if (m_unfinished.size() > m_maxLineBytes)
        return std::nullopt;
    lines.removeAll(QByteArray());
    return lines;
}

} // namespace paddock
