#pragma once

#include "core/tools/Tool.h"

#include <QTimer>
#include <deque>

namespace paddock {

// Passes a command's output on at a rate that a window can draw. Under a flood it keeps the newest bytes.
class LiveOutput {
public:
    using Sink = std::function<void(OutputStream, const QByteArray &)>;

    explicit LiveOutput(Sink sink);
    void add(OutputStream stream, const QByteArray &bytes);
    void flush();
    void pause() { m_timer.stop(); } // until the next add() or flush()

private:
    Sink m_sink;
    std::deque<std::pair<OutputStream, QByteArray>> m_chunks;
    qsizetype m_bytes = 0;
    qint64 m_dropped = 0;
    QTimer m_timer;
};

} // namespace paddock
