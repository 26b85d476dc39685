#include "ui/terminal/RowPainter.h"

#include "ui/theme/Theme.h"

#include <QFontMetricsF>
#include <QPainter>

namespace paddock {

namespace {

constexpr int sideMargin = 10;
constexpr int errorBarLeft = 3;
constexpr int errorBarWidth = 3;

QColor namedColor(unsigned index)
{
    constexpr std::array<QRgb, 16> light{0x24292f, 0xc62f35, 0x1a7a3c, 0x8a6400, 0x2563c9, 0x8a3fc2,
                                         0x11787f, 0x8e959e, 0x5d6570, 0xd9444a, 0x238c49, 0x9c7200,
                                         0x3577de, 0x9d55d4, 0x178a92, 0xaab0b8};
    constexpr std::array<QRgb, 16> dark{0x565d68, 0xf4837d, 0x62c584, 0xe5b454, 0x6ea8fa, 0xc79cf5,
                                        0x5bc4cc, 0xc9ced6, 0x838b97, 0xffa19b, 0x83dda1, 0xf3cd7e,
                                        0x93c0ff, 0xdab8ff, 0x80dbe1, 0xffffff};
    return (Theme::isDark() ? dark : light).at(index);
}

// Whichever of black and white can be read on the background.
QColor inkFor(const QColor &background)
{
    return qGray(background.rgb()) > 140 ? Qt::black : Qt::white;
}

// Glyphs beyond ASCII may come from another font, so each is placed by itself.
int endOfRun(const std::vector<Cell> &cells, int begin)
{
    const auto isAscii = [&](int column) { return cells[column].glyph < 0x7f; };
    int end = begin + 1;
    while (end < int(cells.size()) &&
           (cells[end].glyph == Cell::wideTail ||
            (isAscii(begin) && isAscii(end) && cells[end].style == cells[begin].style)))
        ++end;
    return end;
}

} // namespace

QColor terminalColor(unsigned packed, const QColor &standard)
{
    if (packed == 0)
        return standard;
    if (packed & CellStyle::rgbFlag)
        return QColor((packed >> 8 & 15) * 17, (packed >> 4 & 15) * 17, (packed & 15) * 17);
    const int index = int(packed) - 1;
    if (index < 16)
        return namedColor(index);
    if (index >= 232) {
        const int grey = 8 + 10 * (index - 232);
        return {grey, grey, grey};
    }
    const auto level = [](int step) { return step ? 55 + 40 * step : 0; };
    return {level((index - 16) / 36), level((index - 16) / 6 % 6), level((index - 16) % 6)};
}

RowPainter::RowPainter() : m_font(Theme::monoFont())
{
    m_font.setKerning(false);
    const QFontMetricsF metrics(m_font);
    m_cell = {metrics.horizontalAdvance('M'), std::ceil(metrics.height())};
    m_ascent = metrics.ascent();
}

QRectF RowPainter::cellsRect(int top, int beginColumn, int endColumn) const
{
    return {sideMargin + beginColumn * m_cell.width(), qreal(top), (endColumn - beginColumn) * m_cell.width(),
            m_cell.height()};
}

int RowPainter::columnAt(qreal x) const
{
    return std::max(0, qRound((x - sideMargin) / m_cell.width()));
}

int RowPainter::columnsIn(int width) const
{
    return int((width - 2 * sideMargin) / m_cell.width());
}

void RowPainter::paint(QPainter &painter, const Grid &grid, const Row &row, int top, int beginSelected,
                       int endSelected) const
{
    const QColor base = Theme::color(Color::Base);
    if (row.isError)
        painter.fillRect(QRectF(errorBarLeft, top, errorBarWidth, m_cell.height()),
                         Theme::color(Color::Danger));
    for (int begin = 0, end = 0; begin < int(row.cells.size()); begin = end) {
        end = endOfRun(row.cells, begin);
        const CellStyle style = row.cells[begin].style;
        QColor ink = terminalColor(style.foreground, Theme::color(Color::Text));
        QColor paper = terminalColor(style.background, base);
        if (style.reverse)
            std::swap(ink, paper);
        const QRectF area = cellsRect(top, begin, end);
        if (paper != base)
            painter.fillRect(area, paper);
        constexpr int leastContrast = 70;
        if (std::abs(qGray(ink.rgb()) - qGray(paper.rgb())) < leastContrast)
            ink = inkFor(paper);

        QFont font = m_font;
        font.setBold(style.bold);
        font.setItalic(style.italic);
        font.setUnderline(style.underline);
        font.setStrikeOut(style.strike);
        QString text;
        for (int column = begin; column < end; ++column)
            text += grid.textOf(row.cells[column].glyph);
        painter.setFont(font);
        painter.setPen(ink);
        painter.drawText(QPointF(area.left(), top + m_ascent), text);
    }
    if (beginSelected < endSelected) {
        QColor tint = Theme::color(Color::Accent);
        tint.setAlphaF(0.3F);
        painter.fillRect(cellsRect(top, beginSelected, endSelected), tint);
    }
}

} // namespace paddock
