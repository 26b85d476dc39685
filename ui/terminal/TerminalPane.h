#pragma once

#include <QHash>
#include <QStackedWidget>

class QPushButton;

namespace paddock {

class EmptyState;
class ShellPage;
class Workbench;

// Shows the current thread's terminal, or offers to open one.
class TerminalPane : public QStackedWidget {
    Q_OBJECT

public:
    explicit TerminalPane(Workbench &workbench);

    void openShell();

private:
    void followThread();

    Workbench &m_workbench;
    EmptyState *m_empty;
    QPushButton *m_open;
    QHash<QString, ShellPage *> m_pages; // by thread
};

} // namespace paddock
