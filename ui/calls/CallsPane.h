#pragma once

#include "ui/code/WhenVisible.h"
#include "ui/workbench/Requests.h"

#include <QWidget>

class QComboBox;
class QStackedWidget;
class QTreeView;

namespace paddock {

class CallFilter;
class CallModel;
class EmptyState;
class ShareBar;
class Workbench;

// The Tool calls dock.
class CallsPane : public QWidget {
    Q_OBJECT

public:
    explicit CallsPane(Workbench &workbench);

    void stepToCall(int direction); // 1 or -1, among those that the filters leave
    void selectNextFailure();
    void cancelRunningCall(); // the selected one, or else the newest

private:
    void buildLayout();
    void setUpView();
    void connectWorkbench();
    void reload();
    void applyFilter();
    void expandScripts();
    void refresh();
    void showSelection(const Selection &selection);
    void activate(const QModelIndex &index);
    void showMenu(const QPoint &position);

    Workbench &m_workbench;
    CallModel *m_model;
    CallFilter *m_filter;
    QTreeView *m_view;
    QComboBox *m_tool;
    QComboBox *m_status;
    QStackedWidget *m_pages;
    EmptyState *m_empty;
    ShareBar *m_totals;
    WhenVisible m_refresh;
    WhenVisible m_tick;
    bool m_followsEnd = true;
    bool m_syncing = false;
};

} // namespace paddock
