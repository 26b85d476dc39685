#include "ui/terminal/Grid.h"

namespace paddock {

namespace {

constexpr qsizetype maxClusters = 2048;
constexpr qsizetype longestCluster = 12;

} // namespace

const Row &Grid::row(qint64 number) const
{
    static const Row empty;
    return number >= firstRow() && number < endRow() ? m_rows[number - m_dropped] : empty;
}

QString Grid::textOf(char32_t glyph) const
{
    if (glyph >= Cell::firstCluster)
        return m_clusters.value(glyph - Cell::firstCluster);
    return glyph == Cell::wideTail ? QString() : QString::fromUcs4(&glyph, 1);
}

char32_t Grid::glyphOf(const char32_t *characters)
{
    if (!characters[0] || !characters[1])
        return characters[0];
    const QString cluster = QString::fromUcs4(characters).left(longestCluster);
    qsizetype index = m_clusters.indexOf(cluster);
    if (index < 0) {
        if (m_clusters.size() == maxClusters)
            return characters[0];
        index = m_clusters.size();
        m_clusters.append(cluster);
    }
    return Cell::firstCluster + index;
}

void Grid::dropRowsOver(size_t maxRows)
{
    for (; m_rows.size() > maxRows; ++m_dropped)
        m_rows.pop_front();
}

QString Grid::text(const PlaceRange &range) const
{
    QString text;
    const qint64 last = std::min(range.end.row, endRow() - 1);
    for (qint64 number = std::max(range.begin.row, firstRow()); number <= last; ++number) {
        const Row &current = row(number);
        const int size = int(current.cells.size());
        const int end = number == range.end.row ? std::min(range.end.column, size) : size;
        for (int column = number == range.begin.row ? range.begin.column : 0; column < end; ++column) {
            const char32_t glyph = current.cells[column].glyph;
            if (glyph > Cell::wideTail && glyph <= 0xffff)
                text += QChar(glyph);
            else
                text += textOf(glyph);
        }
        if (number < last && !current.wraps) {
            while (text.endsWith(' '))
                text.chop(1);
            text += '\n';
        }
    }
    return text;
}

std::optional<GridPlace> Grid::endOfMatch(const std::u32string &term, GridPlace start) const
{
    GridPlace at = start;
    for (size_t matched = 0; matched < term.size();) {
        const Row &current = row(at.row);
        if (at.column < int(current.cells.size())) {
            const char32_t glyph = current.cells[at.column++].glyph;
            const std::u32string folded = textOf(glyph).toLower().toStdU32String();
            if (term.compare(matched, folded.size(), folded) != 0)
                return std::nullopt;
            matched += folded.size();
        } else if (current.wraps) {
            at = {at.row + 1, 0};
        } else {
            return std::nullopt;
        }
    }
    return at;
}

std::optional<PlaceRange> Grid::find(const QString &term, GridPlace from, bool backwards) const
{
    const std::u32string wanted = term.toLower().toStdU32String();
    const auto count = qint64(m_rows.size());
    if (wanted.empty() || count == 0)
        return std::nullopt;
    // Millions of cells are passed over by comparing two of them with the term's beginning.
    const char32_t lower = wanted[0];
    const char32_t upper = QChar::toUpper(lower);
    const char32_t second = wanted.size() > 1 && wanted[1] < 0x80 ? wanted[1] | 0x20 : 0;
    from.row = std::clamp(from.row, firstRow(), endRow() - 1);
    for (qint64 step = 0; step <= count; ++step) {
        const qint64 number = m_dropped + (from.row - m_dropped + (backwards ? count - step : step)) % count;
        const Cell *cells = row(number).cells.data();
        const int size = int(row(number).cells.size());
        for (int index = 0; index < size; ++index) {
            const int column = backwards ? size - 1 - index : index;
            const char32_t glyph = cells[column].glyph;
            if (glyph != lower && glyph != upper && glyph < Cell::firstCluster)
                continue;
            const char32_t next = column + 1 < size ? cells[column + 1].glyph : Cell::wideTail;
            if (second && next != Cell::wideTail && next < 0x80 && (next | 0x20) != second)
                continue;
            if (step == 0 && (backwards ? column >= from.column : column < from.column))
                continue;
            if (const auto end = endOfMatch(wanted, {number, column}))
                return PlaceRange{{number, column}, *end};
        }
    }
    return std::nullopt;
}

} // namespace paddock
