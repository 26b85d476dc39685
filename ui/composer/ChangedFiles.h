#pragma once

#include "core/journal/Events.h"

#include <QWidget>

class QLabel;
class QToolButton;

namespace paddock {

class Workbench;

// Sums up what the agent has changed since the last prompt.
class ChangedFiles : public QWidget {
public:
    explicit ChangedFiles(Workbench &workbench);

private:
    void reload();
    void add(const Event &event);
    void refresh();

    Workbench &m_workbench;
    QLabel *m_count;
    QLabel *m_names;
    QToolButton *m_undo;
    QMap<QString, QString> m_changes; // by path
    qint64 m_unnamed = 0;             // snapshots name only their first few files
    QString m_firstCall;
};

} // namespace paddock
