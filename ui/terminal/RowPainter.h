#pragma once

#include "ui/terminal/Grid.h"

#include <QColor>
#include <QFont>
#include <QRectF>

class QPainter;

namespace paddock {

// The first sixteen colours follow the theme, so that they can be read on its background.
QColor terminalColor(unsigned packed, const QColor &standard);

// Draws rows of cells in the theme's fixed-width font.
class RowPainter {
public:
    RowPainter();

    QSizeF cellSize() const { return m_cell; }
    QRectF cellsRect(int top, int beginColumn, int endColumn) const;
    int columnAt(qreal x) const; // of the nearest gap between cells
    int columnsIn(int width) const;

    // The columns from `beginSelected` to `endSelected` get the selection's background.
    void paint(QPainter &painter, const Grid &grid, const Row &row, int top, int beginSelected,
               int endSelected) const;

private:
    QFont m_font;
    QSizeF m_cell;
    qreal m_ascent;
};

} // namespace paddock
