#include "core/calls/LiveOutput.h"

namespace paddock {

namespace {

constexpr qsizetype maxBatchBytes = 64 * 1024;
constexpr std::chrono::milliseconds batchInterval{33};

} // namespace

LiveOutput::LiveOutput(Sink sink) : m_sink(std::move(sink))
{
    m_timer.setSingleShot(true);
    m_timer.callOnTimeout([this] { flush(); });
}

void LiveOutput::add(OutputStream stream, const QByteArray &bytes)
{
    if (m_chunks.empty() || m_chunks.back().first != stream)
        m_chunks.emplace_back(stream, QByteArray());
    m_chunks.back().second.append(QByteArrayView(bytes));
    m_bytes += bytes.size();

    while (m_bytes > maxBatchBytes) {
        QByteArray &oldest = m_chunks.front().second;
        const qsizetype excess = std::min(oldest.size(), m_bytes - maxBatchBytes);
        oldest.remove(0, excess);
        m_bytes -= excess;
        m_dropped += excess;
        if (oldest.isEmpty())
            m_chunks.pop_front();
    }
    if (!m_timer.isActive())
        m_timer.start(batchInterval);
}

void LiveOutput::flush()
{
    m_timer.stop();
    if (m_dropped > 0)
        m_sink(OutputStream::Err,
               "\n[" + QByteArray::number(std::exchange(m_dropped, 0)) + " bytes not shown]\n");
    m_bytes = 0;
    for (const auto &[stream, bytes] : std::exchange(m_chunks, {}))
        m_sink(stream, bytes);
}

} // namespace paddock
