#include "ui/code/LineView.h"

#include "ui/code/FindBar.h"
#include "ui/code/Latest.h"
#include "ui/theme/Theme.h"
#include "ui/theme/Widgets.h"

#include <QElapsedTimer>
#include <QMenu>
#include <QMimeData>
#include <QPainter>
#include <QScrollBar>
#include <QTextBlock>
#include <QToolTip>

namespace paddock {
namespace {

constexpr int fillSliceMs = 8;
constexpr int fillBatchCharacters = 8'000;
constexpr int gutterPadding = 8;
constexpr int manyRows = 5000;

QTextLayout::FormatRange markedRange(qsizetype start, qsizetype length, const QColor &background)
{
    QTextCharFormat format;
    format.setBackground(background);
    return {int(start), int(length), format};
}

} // namespace

LineView::LineView(QWidget *parent) : QPlainTextEdit(parent), m_gutter(new QWidget(this))
{
    followTheme();
    connect(&Theme::instance(), &Theme::changed, this, &LineView::followTheme);
    setLineWrapMode(NoWrap);
    setReadOnly(true);
    setTextInteractionFlags(Qt::TextSelectableByMouse | Qt::TextSelectableByKeyboard);
    setUndoRedoEnabled(false);
    setTabChangesFocus(true);
    setFrameShape(NoFrame);
    setCursorWidth(0); // a blinking cursor would keep an idle window awake
    m_gutter->installEventFilter(this);
    connect(&m_filler, &QTimer::timeout, this, &LineView::fillSome);
    connect(this, &QPlainTextEdit::updateRequest, m_gutter, qOverload<>(&QWidget::update));
}

void LineView::followTheme()
{
    // Stronger than in lists: the selection must stand out on a tinted row, and among the other matches.
    QColor selection = Theme::color(Color::Accent);
    selection.setAlpha(100);
    QPalette colors;
    colors.setColor(QPalette::Highlight, selection);
    setPalette(colors);
    setFont(Theme::monoFont());
    restyle();
}

void LineView::setRows(const TextRows &rows, bool keepPosition)
{
    if (!keepPosition)
        m_wantedScroll.reset();
    else if (!m_wantedScroll)
        m_wantedScroll = QPoint(horizontalScrollBar()->value(), verticalScrollBar()->value());
    m_rows = rows.texts;
    m_continuations = rows.continuations;
    m_filledRows = 0;
    m_wantedRow.reset();
    m_filler.start();
    setUndoRedoEnabled(false);
    clear();
    restyle();
    fillSome();
}

void LineView::extendRows(const TextRows &rows)
{
    QTextCursor last(document()->lastBlock());
    last.movePosition(QTextCursor::End, QTextCursor::KeepAnchor);
    last.insertText(rows.texts.at(blockCount() - 1));
    m_rows = rows.texts;
    m_continuations = rows.continuations;
    m_filledRows = blockCount();
    m_filler.start();
}

void LineView::fillSome()
{
    QElapsedTimer clock;
    clock.start();
    const bool wasEmpty = document()->isEmpty();
    QTextCursor end(document());
    end.movePosition(QTextCursor::End);
    while (m_filledRows < m_rows.size() && clock.elapsed() < fillSliceMs) {
        QString batch;
        for (; m_filledRows < m_rows.size() && batch.size() < fillBatchCharacters; ++m_filledRows)
            batch += m_filledRows == 0 ? m_rows.at(0) : '\n' + m_rows.at(m_filledRows);
        end.insertText(batch);
    }
    if (wasEmpty)
        setTextCursor(QTextCursor(document()));

    const bool done = m_filledRows == m_rows.size();
    if (done) {
        m_filler.stop();
        dropOnWorker(std::exchange(m_rows, {}));
        m_filledRows = 0;
        setUndoRedoEnabled(!isReadOnly());
    }
    scrollAsWanted();
    if (m_wantedRow)
        goToRow(*m_wantedRow);
    if (done)
        emit filled();
}

void LineView::scrollAsWanted()
{
    if (!m_wantedScroll || (isFilling() && verticalScrollBar()->maximum() < m_wantedScroll->y()))
        return;
    const QPoint wanted = *std::exchange(m_wantedScroll, std::nullopt);
    verticalScrollBar()->setValue(wanted.y());
    horizontalScrollBar()->setValue(wanted.x());
}

void LineView::scrollToRow(int row)
{
    m_wantedScroll = QPoint(0, row);
    scrollAsWanted();
}

void LineView::finishFilling()
{
    while (isFilling())
        fillSome();
}

void LineView::goToRow(int row)
{
    m_wantedScroll.reset();
    if (isFilling() && row >= blockCount()) {
        m_wantedRow = row;
        return;
    }
    m_wantedRow.reset();
    setTextCursor(QTextCursor(document()->findBlockByNumber(std::clamp(row, 0, blockCount() - 1))));
    centerCursor();
}

void LineView::showFindBar()
{
    if (!m_findBar) {
        m_findBar = new FindBar(this);
        connect(m_findBar, &FindBar::termChanged, this, &LineView::restyle);
    }
    m_findBar->open();
    placeChildren();
}

void LineView::restyle()
{
    ++m_styleVersion;
    viewport()->update();
    m_gutter->update();
}

void LineView::setGutterColumns(int columns)
{
    m_gutterColumns = columns;
    placeChildren();
}

void LineView::placeChildren()
{
    const qreal digit = QFontMetricsF(font()).horizontalAdvance('0');
    const int width = m_gutterColumns == 0 ? 0 : qRound(m_gutterColumns * digit) + 2 * gutterPadding;
    if (tabStopDistance() != 4 * digit)
        setTabStopDistance(4 * digit);
    if (viewportMargins().left() != width)
        setViewportMargins(width, 0, 0, 0);
    const QRect text = viewport()->geometry();
    m_gutter->setGeometry(text.left() - width, text.top(), width, text.height());
    if (m_findBar) {
        const QSize size = m_findBar->sizeHint().boundedTo({text.right(), text.height()});
        m_findBar->setGeometry({QPoint(text.right() - size.width(), text.top()), size});
    }
}

LineView::Formats LineView::syntaxFormats(const LineSpans &spans) const
{
    Formats formats;
    for (const SyntaxSpan &span : spans) {
        QTextCharFormat format;
        format.setForeground(syntaxColor(span.role, Theme::isDark()));
        formats.append({span.start, span.length, format});
    }
    return formats;
}

void LineView::styleRow(QTextBlock block)
{
    static const QRegularExpression revealed("⟨U\\+[0-9A-F]{4,6}⟩");
    Formats formats = rowFormats(block.blockNumber());
    const QString text = block.text();
    for (const QRegularExpressionMatch &match : revealed.globalMatch(text))
        formats.append(markedRange(match.capturedStart(), match.capturedLength(), QColor(255, 70, 70, 110)));
    const QString term = m_findBar ? m_findBar->term() : QString();
    for (qsizetype at = 0; !term.isEmpty() && (at = text.indexOf(term, at, Qt::CaseInsensitive)) >= 0;
         at += term.size())
        formats.append(markedRange(at, term.size(), QColor(255, 190, 0, 110)));

    block.setUserState(m_styleVersion);
    if (formats != block.layout()->formats()) {
        block.layout()->setFormats(formats);
        document()->markContentsDirty(block.position(), block.length());
    }
}

void LineView::forVisibleRows(const std::function<void(const QTextBlock &, const QRect &)> &visit) const
{
    QTextBlock block = firstVisibleBlock();
    qreal top = blockBoundingGeometry(block).translated(contentOffset()).top();
    for (; block.isValid() && top < viewport()->height(); block = block.next()) {
        const qreal margin = block.next().isValid() ? 0 : document()->documentMargin();
        const qreal bottom = top + blockBoundingRect(block).height() - margin;
        visit(block, QRect(0, qRound(top), viewport()->width(), qRound(bottom) - qRound(top)));
        top = bottom;
    }
}

void LineView::paintEvent(QPaintEvent *event)
{
    QPainter painter(viewport());
    forVisibleRows([&](const QTextBlock &block, const QRect &area) {
        if (block.userState() != m_styleVersion)
            styleRow(block);
        if (const QColor color = rowBackground(block.blockNumber()); color.isValid())
            painter.fillRect(area, color);
    });
    painter.end();
    QPlainTextEdit::paintEvent(event);
}

void LineView::paintGutter()
{
    QPainter painter(m_gutter);
    painter.fillRect(m_gutter->rect(), palette().base());
    painter.setFont(font());
    painter.setPen(Theme::color(Color::Muted));
    forVisibleRows([&](const QTextBlock &block, QRect area) {
        area.setWidth(m_gutter->width());
        if (const QColor color = rowBackground(block.blockNumber()); color.isValid())
            painter.fillRect(area, color);
        painter.drawText(area.adjusted(0, 0, -gutterPadding, 0), Qt::AlignRight | Qt::AlignTop,
                         gutterText(block.blockNumber()));
        if (!noteAt(block.blockNumber()).isEmpty())
            painter.fillRect(area.left(), area.top(), 4, area.height(), Theme::color(Color::Accent));
    });
}

bool LineView::eventFilter(QObject *watched, QEvent *event)
{
    if (watched != m_gutter)
        return QPlainTextEdit::eventFilter(watched, event);
    if (event->type() == QEvent::Paint) {
        paintGutter();
    } else if (m_notes && event->type() == QEvent::ToolTip) {
        const auto *help = static_cast<QHelpEvent *>(event);
        const QString note = noteAt(cursorForPosition({0, help->y()}).blockNumber());
        QToolTip::showText(help->globalPos(), plainToolTip(note.isEmpty() ? tr("Click to comment") : note));
        return true;
    } else if (m_notes && event->type() == QEvent::MouseButtonPress) {
        const auto *click = static_cast<QMouseEvent *>(event);
        pointAt(click->position().toPoint().y(), click->modifiers() & Qt::ShiftModifier);
        emit gutterClicked();
        return true;
    }
    return false;
}

void LineView::pointAt(int y, bool extends)
{
    QTextCursor cursor = textCursor();
    const QTextBlock row = cursorForPosition({0, y}).block();
    const bool isSelected =
        row.position() <= cursor.selectionEnd() && cursor.selectionStart() < row.position() + row.length();
    if (isSelected)
        return;
    const bool downwards = extends && row.position() > cursor.anchor();
    cursor.setPosition(row.position() + (downwards ? row.length() - 1 : 0),
                       extends ? QTextCursor::KeepAnchor : QTextCursor::MoveAnchor);
    setTextCursor(cursor);
}

QString LineView::noteAt(int row) const
{
    return m_notes ? m_notes(linesOfRows(row, row)) : QString();
}

void LineView::setLineNotes(std::function<QString(const Excerpt &)> notes)
{
    m_notes = std::move(notes);
    m_gutter->setCursor(Qt::PointingHandCursor);
    m_gutter->update();
}

Excerpt LineView::selectedLines() const
{
    const QTextCursor cursor = textCursor();
    return linesOfRows(
        document()->findBlock(cursor.selectionStart()).blockNumber(),
        document()->findBlock(cursor.selectionEnd() - int(cursor.hasSelection())).blockNumber());
}

void LineView::contextMenuEvent(QContextMenuEvent *event)
{
    if (event->reason() == QContextMenuEvent::Mouse && isReadOnly())
        pointAt(event->y(), false);
    QMenu *menu = named(createStandardContextMenu(), "lineMenu", tr("Lines"));
    menu->setAttribute(Qt::WA_DeleteOnClose);
    emit menuOpening(menu);
    menu->popup(event->globalPos());
}

void LineView::resizeEvent(QResizeEvent *event)
{
    // Told of a new width, Qt goes through every row, also where none wraps.
    QResizeEvent sameWidth(event->size(), {event->size().width(), event->oldSize().height()});
    QPlainTextEdit::resizeEvent(lineWrapMode() == NoWrap && blockCount() > manyRows ? &sameWidth : event);
    placeChildren();
}

void LineView::changeEvent(QEvent *event)
{
    QPlainTextEdit::changeEvent(event);
    if (event->type() == QEvent::FontChange)
        placeChildren();
}

bool LineView::event(QEvent *event)
{
    if (event->type() == QEvent::ShortcutOverride &&
        static_cast<QKeyEvent *>(event)->matches(QKeySequence::Find)) {
        event->accept();
        return true;
    }
    return QPlainTextEdit::event(event);
}

void LineView::keyPressEvent(QKeyEvent *event)
{
    if (event->matches(QKeySequence::Find))
        showFindBar();
    else
        QPlainTextEdit::keyPressEvent(event);
}

QMimeData *LineView::createMimeDataFromSelection() const
{
    const QTextCursor selection = textCursor();
    int row = document()->findBlock(selection.selectionStart()).blockNumber();
    const int firstRow = row;
    QString text;
    for (const QString &piece : selection.selectedText().split(QChar::ParagraphSeparator)) {
        if (row != firstRow && !std::binary_search(m_continuations.begin(), m_continuations.end(), row))
            text += '\n';
        text += piece;
        ++row;
    }
    auto *data = new QMimeData;
    data->setText(text);
    return data;
}

} // namespace paddock
