#pragma once

#include "core/attempts/Standings.h"
#include "ui/code/WhenVisible.h"

#include <QWidget>

class QLabel;
class QPushButton;
class QTreeWidget;

namespace paddock {

class ChangesView;
class Workbench;

// The attempts of a thread, or those that it is one of, ranked as they run.
class Board : public QWidget {
public:
    Board(Workbench &workbench, QString thread);

    // Runs those that are queued or were cut off.
    void run();

private:
    QLayout *makeButtons();
    void read();
    void present(const Standings &standings);
    void followSelection();
    QList<Standing> selected() const;

    Workbench &m_workbench;
    QString m_thread;
    Standings m_standings;
    WhenVisible m_refresh;
    QLabel *m_summary;
    QTreeWidget *m_list;
    ChangesView *m_changes;
    QPushButton *m_open;
    QPushButton *m_compare;
    QPushButton *m_apply;
    QPushButton *m_stop;
    QPushButton *m_continue;
    bool m_isReading = false;
    bool m_isStale = false;
    bool m_followsBest = true; // until the user chooses
};

} // namespace paddock
