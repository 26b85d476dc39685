#pragma once

#include <QStringList>
#include <compare>
#include <deque>
#include <optional>
#include <vector>

namespace paddock {

struct CellStyle {
    // A colour is 0 for the default, 1 plus an index of the 256, or rgbFlag with four bits a channel.
    static constexpr unsigned rgbFlag = 0x1000;

    unsigned foreground : 13 = 0;
    unsigned background : 13 = 0;
    bool bold : 1 = false;
    bool italic : 1 = false;
    bool underline : 1 = false;
    bool strike : 1 = false;
    bool reverse : 1 = false;

    bool operator==(const CellStyle &) const = default;
};

struct Cell {
    static constexpr char32_t wideTail = 0;            // the right half of a wide glyph
    static constexpr char32_t firstCluster = 0x110000; // from here on, a character with combining marks

    char32_t glyph = ' ';
    CellStyle style;
};

struct Row {
    std::vector<Cell> cells; // up to the last one written
    bool wraps = false;      // its line goes on in the next row
    bool isError = false;    // written to by standard error
};

// Rows are numbered from the first ever printed, so a place stays valid while old rows are dropped.
struct GridPlace {
    qint64 row = 0;
    int column = 0;

    auto operator<=>(const GridPlace &) const = default;
};

struct PlaceRange {
    GridPlace begin;
    GridPlace end; // excluded
};

// The rows of a terminal, scrollback included, and the text that they hold.
class Grid {
public:
    qint64 firstRow() const { return m_dropped; }
    qint64 endRow() const { return m_dropped + qint64(m_rows.size()); }
    const Row &row(qint64 number) const; // an empty one outside the grid

    QString textOf(char32_t glyph) const;
    QString text(const PlaceRange &range) const;
    // The nearest match after or before a place, going round at the end. Letter case is ignored.
    std::optional<PlaceRange> find(const QString &term, GridPlace from, bool backwards) const;

protected:
    char32_t glyphOf(const char32_t *characters);
    void dropRowsOver(size_t maxRows);

    std::deque<Row> m_rows;

private:
    std::optional<GridPlace> endOfMatch(const std::u32string &term, GridPlace start) const;

    qint64 m_dropped = 0;
    QStringList m_clusters;
};

} // namespace paddock
