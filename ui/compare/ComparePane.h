#pragma once

#include "ui/code/WhenVisible.h"

#include <QStackedWidget>

class QComboBox;
class QLabel;
class QTabWidget;
class QTreeWidget;

namespace paddock {

class ChangesView;
class Workbench;
struct Comparison;

// Two threads side by side: where they part, what each did since and at what cost, and how their files
// differ.
class ComparePane : public QStackedWidget {
public:
    // Without threads, the current one and the one closest to it.
    explicit ComparePane(Workbench &workbench, QStringList threads = {});

private:
    struct Side {
        QComboBox *thread = nullptr;
        QLabel *totals = nullptr;
        QTreeWidget *rows = nullptr;
    };

    Side makeSide(const QString &name);
    void listThreads();
    void refresh();
    void present(const Comparison &comparison);

    Workbench &m_workbench;
    QStringList m_asked;
    WhenVisible m_refresh;
    std::array<Side, 2> m_sides;
    QLabel *m_parting;
    QTabWidget *m_tabs;
    ChangesView *m_changes;
    bool m_reading = false;
    bool m_changedMeanwhile = false;
};

} // namespace paddock
