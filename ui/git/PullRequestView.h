#pragma once

#include "core/git/Forge.h"

#include <QWidget>

class QLabel;
class QPushButton;

namespace paddock {

class GitJobs;
class Workbench;

// Opens the current branch's pull request, and shows it with its checks.
class PullRequestView : public QWidget {
public:
    PullRequestView(Workbench &workbench, GitJobs &jobs);

    void showState(const GitStatus &status, const GitRemote &remote, bool hasGh);
    // Asks the forge, if the branch can have one.
    void lookUp();

private:
    bool isPushed() const;
    void present(const std::optional<PullRequest> &request);
    void refresh();
    QLayout *rowOf(const PullRequest::Check &check);
    void handOver(const PullRequest::Check &check);
    void askToOpen(const PullRequestDraft &draft);

    Workbench &m_workbench;
    GitJobs &m_jobs;
    QLabel *m_title;
    QPushButton *m_open;
    QPushButton *m_page;
    QWidget *m_checks = nullptr;
    GitStatus m_status;
    GitRemote m_remote;
    std::optional<PullRequest> m_request;
    bool m_hasGh = false;
};

} // namespace paddock
