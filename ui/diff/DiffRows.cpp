#include "ui/diff/DiffRows.h"

#include "ui/theme/CallSummary.h"

#include <span>

namespace paddock {
namespace {

using RowKind = DiffRow::Kind;

bool endsWithCrLf(const DiffLine &line)
{
    return line.text.endsWith("\r\n");
}

DiffColumnRows withTexts(const QList<DiffRow> &rows)
{
    TextRows text;
    for (const DiffRow &row : rows) {
        if (row.continues)
            text.continuations.append(int(text.texts.size()));
        text.texts.append(row.text);
    }
    return {rows, text};
}

class DiffRowBuilder {
public:
    explicit DiffRowBuilder(DiffStyle style) : m_style(style) {}

    DiffRows build(const QList<FileDiff> &files)
    {
        for (m_file = 0; m_file < files.size() && !isFull(); ++m_file)
            addFile(files[m_file]);
        if (isFull())
            addBanner(
                RowKind::Note,
                QObject::tr("The diff is shown up to %L1 lines. The rest is left out.").arg(DiffRows::limit));
        return {withTexts(m_left), withTexts(m_right), m_largestNumber};
    }

private:
    bool isFull() const { return std::max(m_left.size(), m_right.size()) >= DiffRows::limit; }

    void addFile(const FileDiff &file)
    {
        m_hunk = -1;
        if (m_file > 0)
            addBanner(RowKind::Note, {});
        if (!file.path.isEmpty()) {
            QStringList parts{file.path};
            if (file.change != "changed" && !file.change.isEmpty())
                parts << file.change;
            if (!file.text.hunks.isEmpty())
                parts << QString("+%1 −%2").arg(file.text.added).arg(file.text.removed);
            addBanner(RowKind::File, parts.join("  "));
        }
        for (const QString &note : file.notes)
            addBanner(RowKind::Note, note);
        if (file.text.binary)
            addBanner(RowKind::Note, QObject::tr("Binary file: its contents are not shown."));
        for (m_hunk = 0; m_hunk < file.text.hunks.size() && !isFull(); ++m_hunk)
            addHunk(file.text.hunks[m_hunk]);
    }

    void addHunk(const DiffHunk &hunk)
    {
        addBanner(RowKind::Hunk, QString::fromUtf8(hunk.header.trimmed()));
        m_largestNumber =
            std::max({m_largestNumber, hunk.oldStart + hunk.oldCount - 1, hunk.newStart + hunk.newCount - 1});
        // Line ends matter only where they are mixed, as in a change from one kind to the other.
        m_showsCr = std::ranges::any_of(
            hunk.lines, [](const DiffLine &line) { return line.text.endsWith('\n') && !endsWithCrLf(line); });
        for (const DiffLine &line : hunk.lines) {
            if (isFull())
                break;
            if (line.kind == DiffLine::Kind::Context)
                alignColumns();
            if (!m_style.sideBySide || line.kind != DiffLine::Kind::Removed)
                addLine(m_right, line);
            if (m_style.sideBySide && line.kind != DiffLine::Kind::Added)
                addLine(m_left, line);
        }
        alignColumns();
    }

    void addLine(QList<DiffRow> &column, const DiffLine &line)
    {
        const bool ended = line.text.endsWith('\n');
        const int ending = endsWithCrLf(line) && !m_showsCr ? 2 : int(ended);
        const RowKind kind = line.kind == DiffLine::Kind::Context ? RowKind::Context
                             : line.kind == DiffLine::Kind::Added ? RowKind::Added
                                                                  : RowKind::Removed;
        // The space keeps the decoder from dropping a byte order mark.
        const QString text = QString::fromUtf8(' ' + line.text.chopped(ending)).mid(1);
        addPieces(column,
                  {.kind = kind, .text = text, .oldNumber = line.oldNumber, .newNumber = line.newNumber});
        if (!ended && kind != RowKind::Context)
            addPieces(column, {.kind = RowKind::Note, .text = QObject::tr("\\ No newline at end of file")});
    }

    void addPieces(QList<DiffRow> &column, DiffRow row)
    {
        const QString text = m_style.revealsHiddenCharacters ? revealHidden(row.text) : row.text;
        row.file = m_file;
        row.hunk = m_hunk;
        for (const QString &piece : piecesOfLine(withControlPictures(text))) {
            row.text = piece;
            column.append(row);
            row.continues = true;
        }
    }

    // Side by side, the left has its words and the right its button.
    void addBanner(RowKind kind, const QString &text)
    {
        addPieces(m_right, {.kind = kind, .text = m_style.sideBySide ? QString() : text});
        if (m_style.sideBySide)
            addPieces(m_left, {.kind = kind, .text = text});
        alignColumns();
    }

    void alignColumns()
    {
        if (!m_style.sideBySide)
            return;
        const qsizetype size = std::max(m_left.size(), m_right.size());
        for (QList<DiffRow> *column : {&m_left, &m_right})
            column->insert(column->size(), size - column->size(), {.file = m_file, .hunk = m_hunk});
    }

    DiffStyle m_style;
    QList<DiffRow> m_left;
    QList<DiffRow> m_right;
    int m_largestNumber = 0;
    int m_file = 0;
    int m_hunk = -1;
    bool m_showsCr = false;
};

// Highlights one version of one hunk: its context with either its added or its removed lines.
void highlightSide(std::span<DiffRow> rows, RowKind changed, const QString &path, const Cancel &cancel)
{
    if (std::ranges::none_of(rows, [](const DiffRow &row) { return row.hunk >= 0; }))
        return;
    QList<DiffRow *> side;
    QStringList lines;
    for (DiffRow &row : rows) {
        if (row.kind == RowKind::Context || row.kind == changed) {
            side.append(&row);
            lines.append(row.text);
        }
    }
    const QList<LineSpans> spans = highlightLines(lines, path, cancel);
    for (qsizetype index = 0; index < spans.size(); ++index)
        side[index]->syntax = spans[index];
}

void markWords(DiffRow &removed, DiffRow &added)
{
    const WordDiff words = diffWords(removed.text, added.text);
    removed.changedWords = words.removed;
    added.changedWords = words.added;
}

// Pairs the nth removed line of each run of changes with its nth added line.
void markWordsInColumn(std::span<DiffRow> rows)
{
    QList<DiffRow *> unpaired;
    for (DiffRow &row : rows) {
        if (row.kind == RowKind::Removed)
            unpaired.append(&row);
        else if (row.kind == RowKind::Added && !unpaired.isEmpty())
            markWords(*unpaired.takeFirst(), row);
        else if (row.kind != RowKind::Note)
            unpaired.clear();
    }
}

void markWordsAcross(std::span<DiffRow> left, std::span<DiffRow> right)
{
    for (size_t index = 0; index < left.size(); ++index) {
        if (left[index].kind == RowKind::Removed && right[index].kind == RowKind::Added)
            markWords(left[index], right[index]);
    }
}

} // namespace

DiffRows layOutDiff(const QList<FileDiff> &files, DiffStyle style)
{
    return DiffRowBuilder(style).build(files);
}

DiffRows decorateDiff(DiffRows rows, const QList<FileDiff> &files, const Cancel &cancel)
{
    QList<DiffRow> &leftRows = rows.left.rows;
    QList<DiffRow> &rightRows = rows.right.rows;
    const qsizetype count = std::min<qsizetype>(rightRows.size(), maxHighlightedLines);
    for (qsizetype start = 0, end = 0; start < count && !cancel.stop_requested(); start = end) {
        const int file = rightRows[start].file;
        const int hunk = rightRows[start].hunk;
        while (end < count && rightRows[end].file == file && rightRows[end].hunk == hunk)
            ++end;
        const std::span right(rightRows.data() + start, end - start);
        const std::span left = leftRows.isEmpty() ? right : std::span(leftRows.data() + start, end - start);
        highlightSide(left, RowKind::Removed, files.value(file).path, cancel);
        highlightSide(right, RowKind::Added, files.value(file).path, cancel);
        if (leftRows.isEmpty())
            markWordsInColumn(right);
        else
            markWordsAcross(left, right);
    }
    return rows;
}

} // namespace paddock
