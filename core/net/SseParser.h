#pragma once

#include <QByteArray>
#include <QList>

namespace paddock {

struct SseEvent {
    QByteArray name; // empty when the event has none
    QByteArray data;
    QByteArray id; // the last one that the stream gave

    bool operator==(const SseEvent &) const = default;
};

// Server-sent events. The result is the same however the bytes are split, with LF, CRLF or CR line ends.
// Comments and events without data are skipped. The caller bounds how much it feeds.
class SseParser {
public:
    QList<SseEvent> feed(QByteArrayView bytes);
    // The last event of a stream that ended without its closing blank line. It may be cut short.
    QList<SseEvent> finish();

private:
    void endLine(QList<SseEvent> &events);

    QByteArray m_line;
    SseEvent m_event;
    bool m_hasData = false;
    bool m_afterCarriageReturn = false;
    bool m_onFirstLine = true;
};

} // namespace paddock
