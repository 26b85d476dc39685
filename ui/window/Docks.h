#pragma once

#include "ui/workbench/Frame.h"

#include <QSet>
#include <QTimer>

class QDockWidget;
class QMainWindow;
class QSettings;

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
    void setEmpty(const QString &id, bool empty);
    // Lets the empty ones go that were asked for.
    void putEmptyAway();
    bool isInFront(const QString &id) const;

    void save(QSettings &state) const;
    void restore(const QSettings &state);

private:
    struct Entry {
        DockSpec spec;
        QDockWidget *dock;
    };

    QDockWidget *find(const QString &id) const;
    QDockWidget *firstOf(DockPlace place) const;
    void applyDefaultSizes();
    void updateTitleBars();
    void updateResting();

    QMainWindow &m_window;
    QList<Entry> m_entries; // by place, then order
    QHash<int, QList<QDockWidget *>> m_toggledAway;
    QSet<QString> m_empty;
    QStringList m_resting; // hidden because their place is empty
    QList<DockPlace> m_askedFor;
    QTimer m_titleBarUpdate;
};

} // namespace paddock
