#include "core/net/SseParser.h"

#include <algorithm>
#include <utility>

namespace paddock {

QList<SseEvent> SseParser::feed(QByteArrayView bytes)
{
    QList<SseEvent> events;
    const char *next = bytes.begin();
    while (next != bytes.end()) {
        if (std::exchange(m_afterCarriageReturn, false) && *next == '\n') {
            ++next;
            continue;
        }
        const char *const end =
            std::find_if(next, bytes.end(), [](char c) { return c == '\n' || c == '\r'; });
        m_line.append(next, end - next);
        if (end == bytes.end())
            break;
        m_afterCarriageReturn = *end == '\r';
        endLine(events);
        next = end + 1;
    }
    return events;
}

QList<SseEvent> SseParser::finish()
{
    QList<SseEvent> events;
    endLine(events);
    endLine(events);
    return events;
}

void SseParser::endLine(QList<SseEvent> &events)
{
    QByteArray line = std::exchange(m_line, {});
    if (std::exchange(m_onFirstLine, false) && line.startsWith("\xEF\xBB\xBF"))
        line.remove(0, 3);
    if (line.isEmpty()) {
        if (std::exchange(m_hasData, false))
            events.append(m_event);
        m_event = {.id = m_event.id};
        return;
    }

    const qsizetype colon = line.indexOf(':');
    const QByteArray field = colon < 0 ? line : line.first(colon);
    QByteArray value = colon < 0 ? QByteArray() : line.sliced(colon + 1);
    if (value.startsWith(' '))
        value.remove(0, 1);

    if (field == "data") {
        if (std::exchange(m_hasData, true))
            m_event.data += '\n';
        m_event.data += value;
    } else if (field == "event") {
        m_event.name = value;
    } else if (field == "id") {
        m_event.id = value;
    }
}

} // namespace paddock
