#pragma once

#include "ui/workbench/Frame.h"

#include <QTimer>

class QDockWidget;
class QMainWindow;

namespace paddock {

// The window's dockable panes and their default arrangement.
class Docks : public QObject {
public:
    explicit Docks(QMainWindow &window);

    QDockWidget *add(const DockSpec &spec, QWidget *pane);
    void show(const QString &id);
    void showAndFocus(const QString &id);
    // Hides the docks of one side, or brings back those that it hid.
    void toggleArea(Qt::DockWidgetArea area);
    // Sizes them for the window as it is now.
    void arrangeByDefault();

private:
    struct Entry {
        DockSpec spec;
        QDockWidget *dock;
    };

    QDockWidget *find(const QString &id) const;
    QDockWidget *firstOf(DockPlace place) const;
    void applyDefaultSizes();
    void updateTitleBars();

    QMainWindow &m_window;
    QList<Entry> m_entries; // by place, then order
    QHash<int, QList<QDockWidget *>> m_toggledAway;
    QTimer m_titleBarUpdate;
};

} // namespace paddock
