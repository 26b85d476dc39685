#pragma once

#include "sandbox/client/Process.h"

#include <QStackedWidget>
#include <QTimer>

class QLineEdit;
class QPushButton;
class QTreeWidget;

namespace paddock {

class LogView;
class Workbench;

// The current thread's background processes, with the log of the chosen one.
class ProcessesPane : public QStackedWidget {
    Q_OBJECT

public:
    explicit ProcessesPane(Workbench &workbench);

    void stopChosen();

protected:
    void showEvent(QShowEvent *) override;

private:
    QWidget *makeLogSide();
    void fetchDaemons();
    void showDaemons(const QList<Daemon> &daemons);
    void followChoice();
    void fetchLog();
    void sendInput();
    const Daemon *chosen() const;

    Workbench &m_workbench;
    QList<Daemon> m_daemons;
    QString m_shown;      // the id whose log is in the view
    qint64 m_logEnd = 0;  // how much of it
    int m_logRequest = 0; // only the newest one counts
    QTimer m_logPause;

    QTreeWidget *m_list;
    LogView *m_log;
    QLineEdit *m_input;
    QPushButton *m_stop;
};

} // namespace paddock
