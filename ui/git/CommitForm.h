#pragma once

#include "core/git/Status.h"

#include <QWidget>

class QLineEdit;
class QPlainTextEdit;
class QPushButton;
class QToolButton;

namespace paddock {

class ChangeListModel;
class GitJobs;
class Workbench;

// Chooses the files, the message and the branch of a commit.
class CommitForm : public QWidget {
public:
    CommitForm(Workbench &workbench, GitJobs &jobs);

    void showState(const GitStatus &status, const GitRemote &remote);
    // Has the model write the message, unless the user has one.
    void draftIfEmpty();

private:
    void reset();
    void draft();
    void commit();
    void refreshButtons();
    QStringList chosenPaths() const;

    Workbench &m_workbench;
    GitJobs &m_jobs;
    ChangeListModel *m_files;
    QPlainTextEdit *m_message;
    QLineEdit *m_branch;
    QToolButton *m_draft;
    QPushButton *m_commit;
    GitStatus m_status;
    QHash<QString, bool> m_choices; // the user's own, by path
};

} // namespace paddock
