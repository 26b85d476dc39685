#include "ui/code/CodeView.h"

#include "ui/code/VisibleText.h"
#include "ui/theme/CallSummary.h"

#include <QInputDialog>

namespace paddock {
namespace {

constexpr int largestTextSplitInPlace = 100'000;
constexpr int firstScreenRows = 200;

bool fitsEditor(const QString &text)
{
    return text.size() <= CodeView::maxEditableLength &&
           std::ranges::none_of(QStringView(text).split('\n'), [](QStringView line) {
               return line.size() > CodeView::maxEditableLineLength;
           });
}

} // namespace

CodeView::CodeView(QWidget *parent) : LineView(parent)
{
    m_rehighlight.setSingleShot(true);
    m_rehighlight.setInterval(60);
    connect(&m_rehighlight, &QTimer::timeout, this, [this] { highlight(splitLines(text())); });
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
    reload(text, false);
    m_marksCursorRow = false;
}

void CodeView::updateText(const QString &text)
{
    if (text != this->text())
        reload(text, true);
}

QString CodeView::text() const
{
    if (!m_edited)
        return m_text;
    const bool crlf = m_text.contains("\r\n") && m_text.count("\r\n") == m_text.count('\n');
    return document()->toRawText().replace(QChar::ParagraphSeparator, QString(crlf ? "\r\n" : "\n"));
}

CodeView::Rows CodeView::rowsOf(const QString &text, bool exact, bool reveal)
{
    if (exact)
        return {.texts = splitLines(text)};
    Rows rows;
    for (const QString &line : reveal ? revealHidden(text).split('\n') : splitLines(text)) {
        const QStringList pieces = piecesOfLine(withControlPictures(line));
        for (qsizetype index = 1; index < pieces.size(); ++index)
            rows.continuations.append(int(rows.texts.size() + index));
        rows.texts += pieces;
    }
    return rows;
}

void CodeView::reload(const QString &text, bool keepPosition)
{
    m_text = text;
    m_edited = false;
    m_rehighlight.stop();
    const bool editable = m_editable && fitsEditor(text);
    setReadOnly(!editable);
    setTextInteractionFlags(textInteractionFlags() | Qt::TextSelectableByKeyboard);
    setCursorWidth(editable ? 1 : 0);

    if (editable || text.size() <= largestTextSplitInPlace) {
        present(rowsOf(text, editable, m_reveals), keepPosition);
        return;
    }
    m_preparing = true;
    m_work.restart();
    m_work.then(onWorker([text, reveal = m_reveals] { return rowsOf(text, false, reveal); }),
                [this, keepPosition](const Rows &rows) { present(rows, keepPosition); });
}

void CodeView::present(const Rows &rows, bool keepPosition)
{
    m_preparing = true;
    setRows(rows.texts, rows.continuations, keepPosition);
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
        reload(text(), true);
}

void CodeView::setLineNumbersShown(bool shown)
{
    m_numbered = shown;
    fitGutter();
}

void CodeView::setWrapped(bool wrapped)
{
    setLineWrapMode(wrapped ? WidgetWidth : NoWrap);
}

void CodeView::setRevealsHiddenCharacters(bool reveals)
{
    if (std::exchange(m_reveals, reveals) != reveals)
        reload(text(), true);
}

void CodeView::fitGutter()
{
    setGutterColumns(m_numbered ? std::max(2, int(QString::number(blockCount()).size())) : 0);
}

int CodeView::lineOfRow(int row) const
{
    const QList<int> &extra = continuations();
    return row + 1 - int(std::upper_bound(extra.begin(), extra.end(), row) - extra.begin());
}

void CodeView::goToLine(int line)
{
    if (m_preparing) {
        m_wantedLine = line;
        return;
    }
    int row = line - 1;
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
    dialog->setIntRange(1, lineOfRow(blockCount() - 1));
    dialog->setIntValue(currentLine());
    connect(dialog, &QInputDialog::intValueSelected, this, &CodeView::goToLine);
    dialog->open();
}

QString CodeView::gutterText(int row) const
{
    return row > 0 && lineOfRow(row) == lineOfRow(row - 1) ? QString("↪") : QString::number(lineOfRow(row));
}

QColor CodeView::rowBackground(int row) const
{
    if (!m_numbered || !m_marksCursorRow || row != textCursor().blockNumber())
        return {};
    QColor color = palette().color(QPalette::Highlight);
    color.setAlpha(36);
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
    else
        LineView::keyPressEvent(event);
}

} // namespace paddock
