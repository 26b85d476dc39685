#include "ui/terminal/LogView.h"

#include <QKeyEvent>
#include <QScrollBar>

namespace paddock {

namespace {

constexpr qsizetype keptLiveBytes = 2 << 20;
// How far up a progress display can reach.
constexpr int screenRows = 60;

} // namespace

void RecentOutput::add(OutputStream stream, const QByteArray &more, qsizetype maxBytes)
{
    constexpr qsizetype smallChunk = 4096;
    if (!chunks.empty() && chunks.back().stream == stream && chunks.back().bytes.size() < smallChunk)
        chunks.back().bytes += more;
    else
        chunks.push_back({stream, more});
    for (bytes += more.size(); bytes > maxBytes && chunks.size() > 1; chunks.pop_front())
        bytes -= chunks.front().bytes.size();
}

LogView::LogView() : GridView(Emulator::Kind::Log), m_maxBytes(keptLiveBytes)
{
    m_rewrap.setSingleShot(true);
    m_rewrap.setInterval(std::chrono::milliseconds(100));
    m_rewrap.callOnTimeout(this, &LogView::replay);
}

void LogView::setOutput(const std::deque<LogChunk> &chunks)
{
    m_output = {chunks};
    for (const LogChunk &chunk : chunks)
        m_output.bytes += chunk.bytes.size();
    m_maxBytes = m_output.bytes + keptLiveBytes;
    replay();
}

void LogView::write(OutputStream stream, const QByteArray &bytes)
{
    m_output.add(stream, bytes, m_maxBytes);
    GridView::write(stream, bytes);
}

void LogView::replay()
{
    m_rewrap.stop();
    restart({fittingSize().columns, screenRows}, m_output.chunks);
}

void LogView::fitChanged()
{
    if (fittingSize().columns == emulator().size().columns)
        m_rewrap.stop();
    else
        m_rewrap.start();
}

bool LogView::event(QEvent *event)
{
    if (event->type() == QEvent::ShortcutOverride) {
        const auto *key = static_cast<QKeyEvent *>(event);
        event->setAccepted(key->matches(QKeySequence::Copy) || key->matches(QKeySequence::SelectAll) ||
                           key->matches(QKeySequence::Find));
    }
    return GridView::event(event);
}

void LogView::keyPressEvent(QKeyEvent *event)
{
    if (event->matches(QKeySequence::Copy))
        copySelection();
    else if (event->matches(QKeySequence::SelectAll))
        selectAll();
    else if (event->matches(QKeySequence::Find))
        emit findRequested();
    else if (event->key() == Qt::Key_Home || event->key() == Qt::Key_End)
        verticalScrollBar()->triggerAction(event->key() == Qt::Key_Home ? QScrollBar::SliderToMinimum
                                                                        : QScrollBar::SliderToMaximum);
    else
        GridView::keyPressEvent(event);
}

} // namespace paddock
