#include "ui/diff/DiffColumn.h"
#include "ui/code/Latest.h"
#include "ui/theme/Theme.h"

#include <QScrollBar>
#include <QTextBlock>
#include <QToolButton>

namespace paddock {
namespace {

QColor changeTint(DiffRow::Kind kind, int alpha)
{
    return kind == DiffRow::Kind::Added ? QColor(46, 170, 80, alpha) : QColor(248, 81, 73, alpha);
}

} // namespace

DiffColumn::DiffColumn(QWidget *parent) : LineView(parent)
{
    connect(verticalScrollBar(), &QScrollBar::valueChanged, this, &DiffColumn::placeButtons);
    connect(horizontalScrollBar(), &QScrollBar::valueChanged, this, &DiffColumn::placeButtons);
    connect(this, &LineView::filled, this, &DiffColumn::placeButtons);
}

void DiffColumn::setDiffRows(const DiffColumnRows &column, Numbers numbers, int largestNumber,
                             bool keepPosition)
{
    setDecoratedRows(column.rows);
    m_numbers = numbers;
    m_digits = std::max(2, int(QString::number(largestNumber).size()));
    setGutterColumns(column.rows.isEmpty() ? 0 : numbers == Numbers::Both ? 2 * m_digits + 3 : m_digits + 2);
    dropButtons();
    setRows(column.text, keepPosition);
    placeButtons();
}

void DiffColumn::setDecoratedRows(const QList<DiffRow> &rows)
{
    dropOnWorker(std::exchange(m_diffRows, rows));
    restyle();
}

void DiffColumn::setButtonLabels(const QString &forFile, const QString &forHunk)
{
    m_fileLabel = forFile;
    m_hunkLabel = forHunk;
    dropButtons();
    placeButtons();
}

QString DiffColumn::gutterText(int row) const
{
    const DiffRow line = m_diffRows.value(row);
    const auto number = [&](int value) {
        return (value < 0 || line.continues ? QString() : QString::number(value)).rightJustified(m_digits) +
               ' ';
    };
    return (m_numbers == Numbers::New ? QString() : number(line.oldNumber)) +
           (m_numbers == Numbers::Old ? QString() : number(line.newNumber)) +
           (line.kind == DiffRow::Kind::Added     ? "+"
            : line.kind == DiffRow::Kind::Removed ? "−"
                                                  : " ");
}

QColor DiffColumn::rowBackground(int row) const
{
    if (row >= m_diffRows.size())
        return {};
    switch (const DiffRow::Kind kind = m_diffRows[row].kind) {
    case DiffRow::Kind::Added:
    case DiffRow::Kind::Removed:
        return changeTint(kind, 36);
    case DiffRow::Kind::File:
        return {128, 128, 128, 52};
    case DiffRow::Kind::Hunk:
        return {70, 140, 240, 26};
    case DiffRow::Kind::Gap:
        return {128, 128, 128, 18};
    default:
        return {};
    }
}

LineView::Formats DiffColumn::rowFormats(int row) const
{
    const DiffRow line = m_diffRows.value(row);
    const int length = int(line.text.size());
    QTextCharFormat format;
    if (line.kind == DiffRow::Kind::Hunk || line.kind == DiffRow::Kind::Note)
        return syntaxFormats({{0, length, SyntaxRole::Comment}});
    if (line.kind == DiffRow::Kind::File) {
        format.setFontWeight(QFont::Bold);
        return {{0, length, format}};
    }
    Formats formats = syntaxFormats(line.syntax);
    format.setBackground(changeTint(line.kind, 80));
    for (const TextRange &range : line.changedWords)
        formats.append({range.start, range.length, format});
    return formats;
}

QToolButton *DiffColumn::makeButton(const DiffRow &row, const QString &label)
{
    auto *button = new QToolButton(viewport());
    button->setObjectName(row.hunk < 0 ? QString("fileAction%1").arg(row.file)
                                       : QString("hunkAction%1.%2").arg(row.file).arg(row.hunk));
    button->setText(label);
    button->setAccessibleName(label);
    button->setFont(Theme::smallFont());
    button->setCursor(Qt::PointingHandCursor);
    button->setStyleSheet(
        "QToolButton { padding: 0 6px; margin: 0; border: 1px solid palette(mid); border-radius: 3px; "
        "background: palette(base); } "
        "QToolButton:hover, QToolButton:focus { border-color: palette(highlight); }");
    connect(button, &QToolButton::clicked, this,
            [this, file = row.file, hunk = row.hunk] { emit buttonClicked(file, hunk); });
    button->show();
    return button;
}

void DiffColumn::placeButtons()
{
    QHash<int, QToolButton *> kept;
    forVisibleRows([&](const QTextBlock &block, const QRect &area) {
        const DiffRow row = m_diffRows.value(block.blockNumber());
        const QString label = row.kind == DiffRow::Kind::File   ? m_fileLabel
                              : row.kind == DiffRow::Kind::Hunk ? m_hunkLabel
                                                                : QString();
        if (label.isEmpty() || row.continues)
            return;
        QToolButton *button = m_buttons.take(block.blockNumber());
        if (!button)
            button = makeButton(row, label);
        const int width = button->sizeHint().width();
        button->setGeometry(area.right() + 1 - width, area.top(), width, area.height());
        kept.insert(block.blockNumber(), button);
    });
    dropButtons();
    m_buttons = kept;
}

void DiffColumn::dropButtons()
{
    for (QToolButton *button : std::exchange(m_buttons, {})) {
        button->setObjectName({});
        button->hide();
        button->deleteLater();
    }
}

void DiffColumn::resizeEvent(QResizeEvent *event)
{
    LineView::resizeEvent(event);
    placeButtons();
}

// Those in the first file that they touch, as a diff. They go by their new numbers unless all are removed.
Excerpt DiffColumn::linesOfRows(int first, int last) const
{
    using Kind = DiffRow::Kind;
    const int file = m_diffRows.value(first).file;
    Excerpt lines;
    QList<int> before;
    QList<int> after;
    for (const DiffRow &row : m_diffRows.mid(first, last - first + 1)) {
        if (row.file != file || row.kind > Kind::Removed)
            continue;
        if (!row.continues)
            lines.text += (lines.text.isEmpty() ? "" : "\n") + QString(row.kind == Kind::Added     ? '+'
                                                                       : row.kind == Kind::Removed ? '-'
                                                                                                   : ' ');
        lines.text += row.text;
        (row.newNumber < 0 ? before : after).append(row.newNumber < 0 ? row.oldNumber : row.newNumber);
    }
    const QList<int> &numbers = after.isEmpty() ? before : after;
    if (numbers.isEmpty())
        return {};
    return {m_paths.value(file), numbers.first(), numbers.last(), after.isEmpty(), lines.text};
}

} // namespace paddock
