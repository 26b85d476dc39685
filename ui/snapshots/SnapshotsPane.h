#pragma once

#include <QWidget>

class QAction;
class QLabel;
class QStackedWidget;
class QToolButton;
class QTreeView;

namespace paddock {

class SnapshotModel;
class Workbench;

struct SnapshotActions {
    QAction *undo;
    QAction *undoAll;
    QAction *restore;
    QAction *rewind;
    QAction *fork;
    QAction *changes;
    QAction *take;
    QAction *apply;
    QAction *leftOut;
};

// The timeline of the current thread's snapshots. It shares the window's selection.
class SnapshotsPane : public QWidget {
public:
    SnapshotsPane(Workbench &workbench, const SnapshotActions &actions);

private:
    void setUpView();
    void reload();
    void showSelection();
    void refreshState();

    Workbench &m_workbench;
    SnapshotModel *m_model;
    QTreeView *m_view;
    QStackedWidget *m_stack;
    QLabel *m_progress;
    QToolButton *m_apply;
    QToolButton *m_leftOut;
    bool m_syncing = false;
};

} // namespace paddock
