#pragma once

#include "core/journal/Events.h"

#include <QWidget>

class QLabel;
class QToolButton;

namespace paddock {

class Workbench;

// Sums up what the agent has changed since the last prompt, with what can be done next.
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
    QToolButton *m_commit = nullptr;
    QToolButton *m_apply = nullptr;
    QToolButton *m_branch = nullptr;
    QList<event::Snapshot> m_calls; // since the last prompt
    QSet<QString> m_undone;
};

} // namespace paddock
