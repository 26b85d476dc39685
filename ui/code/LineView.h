#pragma once

#include "ui/code/Excerpt.h"
#include "ui/code/Highlighter.h"
#include "ui/code/VisibleText.h"

#include <QPlainTextEdit>
#include <QTextLayout>
#include <QTimer>

class QMenu;

namespace paddock {

class FindBar;

// Rows of fixed-width text with a gutter and a find bar. It fills itself a few milliseconds at a time, and
// styles a row only when that comes into view.
class LineView : public QPlainTextEdit {
    Q_OBJECT

public:
    explicit LineView(QWidget *parent = nullptr);

    bool isFilling() const { return m_filler.isActive(); }
    void showFindBar();
    // Puts the cursor on a row, from 0, as soon as that row is there.
    void goToRow(int row);
    // Puts a row at the top, likewise. Lines must not wrap.
    void scrollToRow(int row);

    // The rows that are selected, or else the cursor's.
    Excerpt selectedLines() const;
    // A line for which this gives a text has a mark in the gutter, and that as its tool tip.
    void setLineNotes(std::function<QString(const Excerpt &line)> notes);

signals:
    void filled();
    void gutterClicked(); // which has selected that row, unless it was selected
    void menuOpening(QMenu *menu);

protected:
    using Formats = QList<QTextLayout::FormatRange>;

    void setRows(const TextRows &rows, bool keepPosition);
    // The same for rows that differ only from the last one on, so the place and the selection stay.
    void extendRows(const TextRows &rows);
    const QList<int> &continuations() const { return m_continuations; }
    void finishFilling();
    void restyle();
    void setGutterColumns(int columns);
    void forVisibleRows(const std::function<void(const QTextBlock &, const QRect &)> &visit) const;

    Formats syntaxFormats(const LineSpans &spans) const;

    virtual Excerpt linesOfRows(int first, int last) const = 0;
    virtual QString gutterText(int row) const = 0;
    virtual QColor rowBackground(int row) const = 0; // invalid for none
    virtual Formats rowFormats(int row) const = 0;

    void contextMenuEvent(QContextMenuEvent *event) override;
    void paintEvent(QPaintEvent *event) override;
    void resizeEvent(QResizeEvent *event) override;
    void changeEvent(QEvent *event) override;
    bool event(QEvent *event) override;
    void keyPressEvent(QKeyEvent *event) override;
    bool eventFilter(QObject *watched, QEvent *event) override;
    QMimeData *createMimeDataFromSelection() const override;

private:
    void followTheme();
    void fillSome();
    void scrollAsWanted();
    void styleRow(QTextBlock block);
    void paintGutter();
    void placeChildren();
    void pointAt(int y, bool extends);
    QString noteAt(int row) const;

    QWidget *m_gutter;
    std::function<QString(const Excerpt &)> m_notes;
    FindBar *m_findBar = nullptr;
    QTimer m_filler;
    QStringList m_rows; // while filling
    qsizetype m_filledRows = 0;
    QList<int> m_continuations;
    int m_gutterColumns = 0;
    int m_styleVersion = 0;
    std::optional<int> m_wantedRow;
    std::optional<QPoint> m_wantedScroll;
};

} // namespace paddock
