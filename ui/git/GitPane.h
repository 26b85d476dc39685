#pragma once

#include "core/git/Status.h"
#include "ui/code/WhenVisible.h"

#include <QStackedWidget>

class QLabel;
class QPushButton;

namespace paddock {

class CommitForm;
class EmptyState;
class GitJobs;
class PullRequestView;
class Workbench;

// Such as "main ↑2 · 3 changed".
QString branchInBrief(const GitStatus &status);

// The Git tab: commit, push, and the pull request.
class GitPane : public QStackedWidget {
public:
    explicit GitPane(Workbench &workbench);

    void beginCommit();

protected:
    void showEvent(QShowEvent *event) override;

private:
    QWidget *makePage();
    void readRemote();
    void present(const GitRemote &remote, bool hasGh);
    void refreshPush();
    void push();

    Workbench &m_workbench;
    GitJobs *m_jobs;
    CommitForm *m_commit;
    PullRequestView *m_pullRequest;
    QLabel *m_branch;
    QLabel *m_clean;
    QLabel *m_destination;
    QPushButton *m_push;
    EmptyState *m_empty;
    WhenVisible m_refresh;
    GitRemote m_remote;
    // What the user's last click asked for, once the state is known.
    bool m_wantsDraft = false;
    bool m_wantsLookUp = false;
};

} // namespace paddock
