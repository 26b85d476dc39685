#include "ui/terminal/GridView.h"

#include "ui/code/Latest.h"
#include "ui/theme/Widgets.h"

#include <QApplication>
#include <QClipboard>
#include <QDeadlineTimer>
#include <QMenu>
#include <QMouseEvent>
#include <QPainter>
#include <QScrollBar>
#include <QToolTip>

namespace paddock {

namespace {

using namespace std::chrono_literals;

constexpr auto frameInterval = 33ms;
constexpr auto workInterval = 6ms;
constexpr qsizetype bytesPerStep = 1024;
constexpr qsizetype floodBytes = 512 << 10;
constexpr int topMargin = 3;

} // namespace

GridView::GridView(Emulator::Kind kind)
    : m_kind(kind), m_emulator(std::make_unique<Emulator>(kind, TerminalSize())), m_backlogLimit(floodBytes)
{
    setFrameShape(QFrame::NoFrame);
    setFocusPolicy(Qt::StrongFocus);
    setMinimumSize(60, 20);
    setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOn); // or its coming would change where lines wrap
    viewport()->setCursor(Qt::IBeamCursor);
    m_interpreter.callOnTimeout(this, &GridView::catchUp);
    m_frame.setSingleShot(true);
    m_frame.setTimerType(Qt::PreciseTimer);
    m_frame.setInterval(frameInterval);
    m_frame.callOnTimeout(this, &GridView::refresh);
    connect(&Theme::instance(), &Theme::changed, this, [this] {
        m_rowPainter = RowPainter();
        fitChanged();
        refresh();
    });
}

void GridView::write(OutputStream stream, const QByteArray &bytes)
{
    m_backlog.push_back({stream, bytes});
    m_backlogBytes += bytes.size();
    for (; m_backlogBytes > m_backlogLimit && m_backlog.size() > 1; m_backlog.pop_front()) {
        m_backlogBytes -= m_backlog.front().bytes.size();
        m_skipped = true;
    }
    if (!m_interpreter.isActive())
        m_interpreter.start();
}

void GridView::restart(TerminalSize size, const std::deque<LogChunk> &chunks)
{
    dropOnWorker(std::exchange(m_emulator, std::make_unique<Emulator>(m_kind, size)));
    m_backlog = chunks;
    m_backlogBytes = 0;
    for (const LogChunk &chunk : chunks)
        m_backlogBytes += chunk.bytes.size();
    m_backlogLimit = m_backlogBytes + floodBytes;
    m_skipped = false;
    m_anchor = m_caret = {};
    m_follows = true;
    m_interpreter.start();
}

void GridView::catchUp()
{
    if (std::exchange(m_skipped, false))
        m_emulator->write(OutputStream::Out,
                          "\r\n\x1b[m[... skipped: output came faster than it can be shown ...]\r\n");
    const QDeadlineTimer deadline(workInterval, Qt::PreciseTimer);
    while (!m_backlog.empty() && !deadline.hasExpired()) {
        LogChunk &chunk = m_backlog.front();
        const qsizetype length = std::min(bytesPerStep, chunk.bytes.size());
        m_emulator->write(chunk.stream, QByteArrayView(chunk.bytes).first(length));
        m_backlogBytes -= length;
        chunk.bytes.remove(0, length);
        if (chunk.bytes.isEmpty())
            m_backlog.pop_front();
    }
    if (m_backlog.empty()) {
        m_interpreter.stop();
        m_backlogLimit = floodBytes;
    }
    interpreted();
    if (!m_frame.isActive())
        m_frame.start();
}

TerminalSize GridView::fittingSize() const
{
    constexpr int fewestColumns = 20;
    const int rows = int((viewport()->height() - topMargin) / m_rowPainter.cellSize().height());
    return {std::max(fewestColumns, m_rowPainter.columnsIn(viewport()->width())), std::max(2, rows)};
}

void GridView::refresh()
{
    const qint64 first = m_emulator->firstRow();
    const int visibleRows = fittingSize().rows;
    const qint64 lastTop = std::max(first, m_emulator->shownEndRow() - visibleRows);
    m_topRow = m_follows ? lastTop : std::clamp(m_topRow, first, lastTop);
    m_refreshing = true;
    verticalScrollBar()->setRange(0, int(lastTop - first));
    verticalScrollBar()->setPageStep(visibleRows);
    verticalScrollBar()->setValue(int(m_topRow - first));
    m_refreshing = false;
    viewport()->update();
}

void GridView::scrollContentsBy(int, int)
{
    if (m_refreshing)
        return;
    m_topRow = m_emulator->firstRow() + verticalScrollBar()->value();
    m_follows = verticalScrollBar()->value() == verticalScrollBar()->maximum();
    viewport()->update();
}

void GridView::scrollToEnd()
{
    if (!std::exchange(m_follows, true))
        refresh();
}

void GridView::resizeEvent(QResizeEvent *)
{
    fitChanged();
    refresh();
}

void GridView::paintEvent(QPaintEvent *)
{
    QPainter painter(viewport());
    painter.fillRect(viewport()->rect(), Theme::color(Color::Base));
    painter.setLayoutDirection(Qt::LeftToRight);
    const auto [begin, end] = selection();
    const auto cursor = m_emulator->cursor();
    const int rowHeight = int(m_rowPainter.cellSize().height());
    qint64 number = m_topRow;
    for (int top = topMargin; top < viewport()->height(); top += rowHeight, ++number) {
        const Row &row = m_emulator->row(number);
        const int size = int(row.cells.size());
        const bool selected = number >= begin.row && number <= end.row;
        const int endSelected = number == end.row ? std::min(end.column, size) : size;
        m_rowPainter.paint(painter, *m_emulator, row, top, number == begin.row ? begin.column : 0,
                           selected ? endSelected : 0);
        if (cursor && cursor->row == number) {
            QColor color = Theme::color(Color::Text);
            color.setAlphaF(hasFocus() ? 0.55F : 0.2F);
            painter.fillRect(m_rowPainter.cellsRect(top, cursor->column, cursor->column + 1), color);
        }
    }
}

GridPlace GridView::placeAt(QPointF point) const
{
    return {m_topRow + qint64(std::floor((point.y() - topMargin) / m_rowPainter.cellSize().height())),
            m_rowPainter.columnAt(point.x())};
}

PlaceRange GridView::selection() const
{
    return {std::min(m_anchor, m_caret), std::max(m_anchor, m_caret)};
}

void GridView::mousePressEvent(QMouseEvent *event)
{
    if (event->button() != Qt::LeftButton)
        return;
    m_caret = placeAt(event->position());
    if (!(event->modifiers() & Qt::ShiftModifier))
        m_anchor = m_caret;
    viewport()->update();
}

void GridView::mouseMoveEvent(QMouseEvent *event)
{
    if (!(event->buttons() & Qt::LeftButton))
        return;
    if (const qreal y = event->position().y(); y < 0 || y > viewport()->height())
        verticalScrollBar()->triggerAction(y < 0 ? QScrollBar::SliderSingleStepSub
                                                 : QScrollBar::SliderSingleStepAdd);
    m_caret = placeAt(event->position());
    viewport()->update();
}

void GridView::mouseReleaseEvent(QMouseEvent *event)
{
    QClipboard *clipboard = QApplication::clipboard();
    if (event->button() == Qt::LeftButton && m_anchor != m_caret && clipboard->supportsSelection())
        clipboard->setText(selectedText(), QClipboard::Selection);
}

void GridView::mouseDoubleClickEvent(QMouseEvent *event)
{
    m_anchor = m_caret = placeAt(event->position());
    const std::vector<Cell> &cells = m_emulator->row(m_caret.row).cells;
    const auto inWord = [&](int column) {
        return column >= 0 && column < int(cells.size()) &&
               std::u32string_view(U" \"'()[]{}<>,;").find(cells[column].glyph) == std::u32string_view::npos;
    };
    while (inWord(m_anchor.column - 1))
        --m_anchor.column;
    while (inWord(m_caret.column))
        ++m_caret.column;
    viewport()->update();
}

void GridView::contextMenuEvent(QContextMenuEvent *event)
{
    auto *menu = new QMenu(this);
    menu->setAttribute(Qt::WA_DeleteOnClose);
    menu->addAction(Theme::icon("copy"), "Copy", this, &GridView::copySelection)
        ->setEnabled(m_anchor != m_caret);
    addMenuActions(*menu);
    menu->addAction("Select all", this, &GridView::selectAll);
    menu->addAction(Theme::icon("search"), "Find", this, &GridView::findRequested);
    menu->popup(event->globalPos());
}

bool GridView::viewportEvent(QEvent *event)
{
    if (event->type() != QEvent::ToolTip)
        return QAbstractScrollArea::viewportEvent(event);
    const auto *help = static_cast<QHelpEvent *>(event);
    QToolTip::showText(help->globalPos(),
                       m_emulator->row(placeAt(help->pos()).row).isError ? "Standard error" : "", this);
    return true;
}

void GridView::selectAll()
{
    m_anchor = {m_emulator->firstRow(), 0};
    m_caret = {m_emulator->shownEndRow() - 1, std::numeric_limits<int>::max()};
    viewport()->update();
}

QString GridView::text() const
{
    return m_emulator->text(
        {{m_emulator->firstRow(), 0}, {m_emulator->shownEndRow() - 1, std::numeric_limits<int>::max()}});
}

QString GridView::selectedText() const
{
    return m_emulator->text(selection());
}

void GridView::copySelection() const
{
    if (m_anchor != m_caret)
        QApplication::clipboard()->setText(selectedText());
}

bool GridView::find(const QString &term, Step step)
{
    GridPlace from = m_anchor == m_caret ? GridPlace{m_topRow, 0} : selection().begin;
    from.column += step == Step::Forward && m_anchor != m_caret;
    const auto match = m_emulator->find(term, from, step == Step::Back);
    m_anchor = match ? match->begin : GridPlace();
    m_caret = match ? match->end : GridPlace();
    const int visibleRows = fittingSize().rows;
    if (match && (m_anchor.row < m_topRow || m_anchor.row >= m_topRow + visibleRows)) {
        m_topRow = m_anchor.row - visibleRows / 2;
        m_follows = false;
    }
    refresh();
    return match.has_value();
}

} // namespace paddock
