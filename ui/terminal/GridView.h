#pragma once

#include "core/tools/builtin/CommandLog.h"
#include "ui/terminal/Emulator.h"
#include "ui/terminal/RowPainter.h"

#include <QAbstractScrollArea>
#include <QTimer>

namespace paddock {

// Shows an emulator's rows, with scrollback, selection and search. It interprets output a few
// milliseconds at a time, repaints at most every 33 ms, and under a flood skips to the newest.
class GridView : public QAbstractScrollArea {
    Q_OBJECT

public:
    virtual void write(OutputStream stream, const QByteArray &bytes);
    bool isCatchingUp() const { return !m_backlog.empty(); }

    const Emulator &emulator() const { return *m_emulator; }
    QString text() const;
    QString selectedText() const;
    void copySelection() const;

    enum class Step { Stay, Forward, Back };
    // Selects the match and scrolls to it.
    bool find(const QString &term, Step step);

signals:
    void findRequested();

protected:
    explicit GridView(Emulator::Kind kind);

    Emulator &liveEmulator() { return *m_emulator; }
    // Starts over with this output, none of which is skipped.
    void restart(TerminalSize size, const std::deque<LogChunk> &chunks);
    TerminalSize fittingSize() const;
    void selectAll();
    void scrollToEnd();
    void refresh();

    virtual void fitChanged() = 0;
    virtual void interpreted() {}
    virtual void addMenuActions(QMenu &) {}

    void paintEvent(QPaintEvent *) override;
    void resizeEvent(QResizeEvent *) override;
    void scrollContentsBy(int, int) override;
    void mousePressEvent(QMouseEvent *event) override;
    void mouseMoveEvent(QMouseEvent *event) override;
    void mouseReleaseEvent(QMouseEvent *event) override;
    void mouseDoubleClickEvent(QMouseEvent *event) override;
    void contextMenuEvent(QContextMenuEvent *event) override;
    bool viewportEvent(QEvent *event) override;

private:
    void catchUp();
    GridPlace placeAt(QPointF point) const;
    PlaceRange selection() const;

    Emulator::Kind m_kind;
    std::unique_ptr<Emulator> m_emulator;
    RowPainter m_rowPainter;
    std::deque<LogChunk> m_backlog;
    qsizetype m_backlogBytes = 0;
    qsizetype m_backlogLimit = 0;
    bool m_skipped = false;
    QTimer m_interpreter;
    QTimer m_frame;
    qint64 m_topRow = 0;
    bool m_follows = true;
    bool m_refreshing = false;
    GridPlace m_anchor;
    GridPlace m_caret;
};

} // namespace paddock
