#pragma once

#include "core/git/Status.h"

#include <QObject>
#include <QTimer>

namespace paddock {

class Workbench;

// The state of git where the current thread works. It is read again when files change, and when the user
// comes back to the window.
class GitWatch : public QObject {
    Q_OBJECT

public:
    static GitWatch &of(Workbench &workbench);

    const std::optional<GitStatus> &status() const { return m_status; }
    const QString &whyNone() const { return m_whyNone; }
    void refresh();

signals:
    void changed();

private:
    explicit GitWatch(Workbench &workbench);
    void refreshSoon();

    Workbench &m_workbench;
    std::optional<GitStatus> m_status;
    QString m_whyNone;
    QTimer m_soon;
    QString m_reading; // the thread for which git runs now
    bool m_isStale = false;
};

} // namespace paddock
