#include "ui/code/CodeView.h"

#include "ui/code/EditedText.h"
#include "ui/theme/CallSummary.h"

#include <QInputDialog>
#include <QTextBlock>

namespace paddock {
namespace {

constexpr int largestTextSplitInPlace = 100'000;
constexpr int firstScreenRows = 200;
constexpr int annotationColumns = 22;

bool fitsEditor(const QString &text)
{
    return text.size() <= CodeView::maxEditableLength &&
           std::ranges::none_of(QStringView(text).split('\n'), [](QStringView line) {
               return line.size() > CodeView::maxEditableLineLength;
           });
}

TextRows readOnlyRows(const QString &text, bool reveal)
{
    TextRows rows;
    for (const QString &line : reveal ? revealHidden(text).split('\n') : splitLines(text)) {
        const QStringList pieces = piecesOfLine(withControlPictures(line));
        for (qsizetype index = 1; index < pieces.size(); ++index)
            rows.continuations.append(int(rows.texts.size() + index));
        rows.texts += pieces;
    }
    return rows;
}

} // namespace

CodeView::CodeView(QWidget *parent) : LineView(parent)
{
    m_rehighlight.setSingleShot(true);
    m_rehighlight.setInterval(60);
    connect(&m_rehighlight, &QTimer::timeout, this, [this] { highlight(editedLines()); });
    connect(this, &QPlainTextEdit::textChanged, this, &CodeView::noteEdit);
    connect(this, &QPlainTextEdit::blockCountChanged, this, &CodeView::fitGutter);
    connect(this, &QPlainTextEdit::cursorPositionChanged, this, [this] {
        m_marksCursorRow = m_marksCursorRow || hasFocus();
        viewport()->update();
    });
    fitGutter();
}

void CodeView::setText(const QString &text, const QString &language)
{
    m_language = language;
    m_spans.clear();
    m_wantedLine = 0;
    reload(text, Change::Other);
    m_marksCursorRow = false;
}

void CodeView::updateText(const QString &text)
{
    if (text == this->text())
        return;
    // A return at the end may turn out to be half of a line end.
    const bool extends = isReadOnly() && !m_preparing && text.startsWith(m_text) && !m_text.endsWith('\r');
    reload(text, extends ? Change::Longer : Change::Newer);
}

QString CodeView::text() const
{
    return m_edited ? withEdits(m_text, editedLines()) : m_text;
}

QStringList CodeView::editedLines() const
{
    return document()->toRawText().split(QChar::ParagraphSeparator);
}

void CodeView::reload(const QString &text, Change change)
{
    m_text = text;
    m_edited = false;
    m_rehighlight.stop();
    const bool editable = m_editable && fitsEditor(text);
    setReadOnly(!editable);
    setTextInteractionFlags(textInteractionFlags() | Qt::TextSelectableByKeyboard);
    setCursorWidth(editable ? 1 : 0);
    if (editable)
        return present({editableLines(text)}, change);
    if (text.size() <= largestTextSplitInPlace)
        return present(readOnlyRows(text, m_reveals), change);
    m_preparing = true;
    m_work.restart();
    m_work.then(onWorker([text, reveal = m_reveals] { return readOnlyRows(text, reveal); }),
                [this, change](const TextRows &rows) { present(rows, change); });
}

void CodeView::present(const TextRows &rows, Change change)
{
    m_preparing = true;
    if (change == Change::Longer)
        extendRows(rows);
    else
        setRows(rows, change == Change::Newer);
    if (!isReadOnly())
        finishFilling();
    m_preparing = false;
    if (m_wantedLine > 0)
        goToLine(std::exchange(m_wantedLine, 0));
    highlight(rows.texts);
}

void CodeView::highlight(const QStringList &rows)
{
    const Cancel cancel = m_work.restart();
    const auto run = [&](const QStringList &part, bool whole) {
        m_work.then(onWorker([part, cancel, language = m_language] {
                        return highlightLines(part, language, cancel);
                    }),
                    [this, whole](const QList<LineSpans> &spans) {
                        if (!whole && !m_spans.isEmpty())
                            return;
                        m_spans = spans;
                        restyle();
                    });
    };
    if (m_language.isEmpty())
        return;
    if (rows.size() > 5 * firstScreenRows)
        run(rows.first(firstScreenRows), false);
    run(rows, true);
}

void CodeView::noteEdit()
{
    if (m_preparing || isReadOnly())
        return;
    m_edited = true;
    m_rehighlight.start();
    emit edited();
}

void CodeView::setEditable(bool editable)
{
    if (std::exchange(m_editable, editable) != editable)
        reload(text(), Change::Newer);
}

void CodeView::setLineNumbersShown(bool shown)
{
    m_numbered = shown;
    fitGutter();
}

void CodeView::setFirstLine(int number)
{
    m_firstLine = number;
    fitGutter();
}

void CodeView::setWrapped(bool wrapped)
{
    setLineWrapMode(wrapped ? WidgetWidth : NoWrap);
}

void CodeView::setRevealsHiddenCharacters(bool reveals)
{
    if (std::exchange(m_reveals, reveals) != reveals)
        reload(text(), Change::Newer);
}

void CodeView::fitGutter()
{
    setGutterColumns(m_numbered ? digits() + (m_annotations.isEmpty() ? 0 : annotationColumns) : 0);
}

int CodeView::digits() const
{
    return std::max(2, int(QString::number(m_firstLine - 1 + blockCount()).size()));
}

void CodeView::setAnnotations(const QStringList &annotations)
{
    m_annotations = annotations;
    fitGutter();
    restyle();
}

Excerpt CodeView::linesOfRows(int first, int last) const
{
    Excerpt lines{m_numbered ? m_path : QString(), lineOfRow(first), lineOfRow(last)};
    for (int row = first; row <= last; ++row)
        lines.text += (row > first && lineOfRow(row) > lineOfRow(row - 1) ? "\n" : "") +
                      document()->findBlockByNumber(row).text();
    return lines;
}

int CodeView::lineOfRow(int row) const
{
    const QList<int> &extra = continuations();
    return m_firstLine + row - int(std::upper_bound(extra.begin(), extra.end(), row) - extra.begin());
}

void CodeView::goToLine(int line)
{
    if (m_preparing) {
        m_wantedLine = line;
        return;
    }
    int row = line - m_firstLine;
    for (const int continuation : continuations())
        row += continuation <= row ? 1 : 0;
    m_marksCursorRow = true;
    goToRow(row);
}

int CodeView::currentLine() const
{
    return lineOfRow(textCursor().blockNumber());
}

void CodeView::askForLine()
{
    auto *dialog = new QInputDialog(this);
    dialog->setObjectName("goToLineDialog");
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle(tr("Go to line – Paddock"));
    dialog->setLabelText(tr("Line:"));
    dialog->setIntRange(m_firstLine, lineOfRow(blockCount() - 1));
    dialog->setIntValue(currentLine());
    connect(dialog, &QInputDialog::intValueSelected, this, &CodeView::goToLine);
    dialog->open();
}

QString CodeView::gutterText(int row) const
{
    const int line = lineOfRow(row);
    if (row > 0 && line == lineOfRow(row - 1))
        return "↪";
    QString words = m_annotations.value(line - 1);
    if (words.size() >= annotationColumns)
        words = words.left(annotationColumns - 2) + "…";
    return (words.isEmpty() ? words : words.leftJustified(annotationColumns)) +
           QString::number(line).rightJustified(digits());
}

QColor CodeView::rowBackground(int row) const
{
    if (!m_numbered || !m_marksCursorRow || row != textCursor().blockNumber())
        return {};
    QColor color = palette().color(QPalette::Highlight);
    color.setAlpha(28);
    return color;
}

LineView::Formats CodeView::rowFormats(int row) const
{
    return syntaxFormats(m_spans.value(row));
}

void CodeView::keyPressEvent(QKeyEvent *event)
{
    if (event->keyCombination() == (Qt::ControlModifier | Qt::Key_G))
        askForLine();
    else if (event->matches(QKeySequence::InsertLineSeparator) && !isReadOnly())
        insertPlainText("\n"); // Qt would put in U+2028, which only looks like a line end
    else
        LineView::keyPressEvent(event);
}

} // namespace paddock
