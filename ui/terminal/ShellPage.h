#pragma once

#include "sandbox/client/Process.h"

#include <QTimer>
#include <QWidget>

class QLabel;
class QPushButton;

namespace paddock {

class Shell;
class TerminalView;
class Workbench;

// One thread's terminal. It stays while other threads are looked at.
class ShellPage : public QWidget {
    Q_OBJECT

public:
    ShellPage(Workbench &workbench, QString thread);

    bool isRunning() const { return m_shell != nullptr; }
    void start();
    void stop();

private:
    void showEnd(const Result<ProcessEnd> &end);
    void showState(const QString &text);
    void withShell(std::function<void(Shell &)> work);

    Workbench &m_workbench;
    QString m_thread;
    std::shared_ptr<Shell> m_shell;
    TerminalView *m_view;
    QLabel *m_state;
    QPushButton *m_toggle;
    QTimer m_quiet;           // a command is likely done once its output pauses
    bool m_mayChange = false; // the user has entered something
};

} // namespace paddock
