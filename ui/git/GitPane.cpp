#include "ui/git/GitPane.h"

#include "core/git/Commit.h"
#include "ui/code/PaneColumn.h"
#include "ui/git/CommitForm.h"
#include "ui/git/GitJobs.h"
#include "ui/git/GitWatch.h"
#include "ui/git/PullRequestView.h"
#include "ui/theme/CallSummary.h"
#include "ui/theme/ElidedLabel.h"

#include <QPushButton>
#include <QScrollArea>
#include <QShowEvent>
#include <QToolButton>

namespace paddock {

namespace {

Task<Result<std::pair<GitRemote, bool>>> remoteAndGh(Session &session, QString branch)
{
    const auto checkout = co_await Checkout::of(session);
    if (!checkout)
        co_return fail(checkout.error());
    co_return std::pair(co_await remoteOf(*checkout, branch), hasGh());
}

} // namespace

QString branchInBrief(const GitStatus &status)
{
    QString text =
        status.branch.isEmpty() ? "Detached at " + status.head.left(7) : revealHidden(status.branch);
    if (status.ahead > 0)
        text += QString(" ↑%1").arg(status.ahead);
    if (status.behind > 0)
        text += QString(" ↓%1").arg(status.behind);
    if (!status.operation.isEmpty())
        text += " · in a " + status.operation;
    return status.files.isEmpty() ? text : text + QString(" · %L1 changed").arg(status.files.size());
}

GitPane::GitPane(Workbench &workbench)
    : m_workbench(workbench),
      m_jobs(new GitJobs(workbench)),
      m_commit(new CommitForm(workbench, *m_jobs)),
      m_pullRequest(new PullRequestView(workbench, *m_jobs)),
      m_branch(named(new ElidedLabel(Role::Heading), "gitBranch", "Branch")),
      m_clean(plainLabel("Everything is committed.", Role::Muted)),
      m_destination(
          named(new ElidedLabel(Role::Muted, Qt::ElideMiddle), "pushDestination", "Where a push goes")),
      m_push(pushButton("push", "Push")),
      m_empty(new EmptyState("fork", {}, {})),
      m_refresh(this, 0, [this] { readRemote(); })
{
    setObjectName("gitPane");
    addWidget(m_empty);
    addWidget(makePage());
    connect(m_push, &QPushButton::clicked, this, &GitPane::push);
    connect(m_jobs, &GitJobs::busyChanged, this, &GitPane::refreshPush);
    connect(&GitWatch::of(workbench), &GitWatch::changed, &m_refresh, &WhenVisible::request);
    connect(&workbench, &Workbench::threadOpened, this, [this] {
        m_wantsLookUp = isVisible();
        setCurrentWidget(m_empty);
    });
}

QWidget *GitPane::makePage()
{
    QToolButton *again = iconButton("refreshGit", "refresh", "Look again, at the pull request's checks too");
    connect(again, &QToolButton::clicked, this, [this] {
        m_wantsLookUp = true;
        GitWatch::of(m_workbench).refresh();
    });
    QHBoxLayout *tools = toolRow();
    tools->setContentsMargins(12, 4, 6, 2);
    tools->setSpacing(6);
    tools->addWidget(new IconLabel("fork"));
    tools->addWidget(m_branch, 1);
    tools->addWidget(again);

    auto *pushRow = new QHBoxLayout;
    pushRow->addWidget(new IconLabel("arrow-up"));
    pushRow->addWidget(m_destination, 1);
    pushRow->addWidget(m_push);
    auto *content = new QWidget;
    auto *column = new QVBoxLayout(content);
    column->setContentsMargins(12, 4, 12, 8);
    column->setSpacing(10);
    m_commit->setMaximumHeight(340);
    column->addWidget(m_commit, 100);
    column->addWidget(m_clean);
    column->addLayout(pushRow);
    column->addWidget(m_pullRequest);
    column->addStretch(1);
    auto *scroller = named(new QScrollArea, "gitPage", "Git");
    scroller->setWidgetResizable(true);
    scroller->setWidget(content);

    auto *page = new QWidget;
    paneColumn(page, tools, scroller)->addWidget(m_jobs);
    return page;
}

void GitPane::showEvent(QShowEvent *event)
{
    m_wantsLookUp = !event->spontaneous();
    GitWatch::of(m_workbench).refresh();
}

void GitPane::beginCommit()
{
    m_wantsDraft = true;
    GitWatch::of(m_workbench).refresh();
}

void GitPane::readRemote()
{
    const GitWatch &watch = GitWatch::of(m_workbench);
    if (!watch.status()) {
        m_empty->setText(watch.whyNone().isEmpty() ? "Git" : "No branch to show", watch.whyNone());
        return setCurrentWidget(m_empty);
    }
    m_workbench.inSession(
        [branch = watch.status()->branch](Session &session) { return remoteAndGh(session, branch); }, this,
        [this](const Result<std::pair<GitRemote, bool>> &found) {
            if (found && GitWatch::of(m_workbench).status())
                present(found->first, found->second);
        });
}

void GitPane::present(const GitRemote &remote, bool hasGh)
{
    const GitStatus status = *GitWatch::of(m_workbench).status();
    m_remote = remote;
    m_branch->setText(branchInBrief(status) + (m_workbench.currentThread().settings.origin.isEmpty()
                                                   ? ""
                                                   : " · in this task's copy"));
    m_commit->showState(status, remote);
    const bool isClean = status.files.isEmpty() && status.operation.isEmpty();
    if (isClean && m_commit->isAncestorOf(window()->focusWidget()))
        setFocus();
    m_commit->setVisible(!isClean);
    m_clean->setVisible(isClean);
    m_pullRequest->showState(status, remote, hasGh);
    m_pullRequest->setVisible(!remote.name.isEmpty());
    refreshPush();
    setCurrentIndex(1);
    if (std::exchange(m_wantsDraft, false))
        m_commit->draftIfEmpty();
    if (!m_jobs->isBusy() && std::exchange(m_wantsLookUp, false))
        m_pullRequest->lookUp();
}

void GitPane::refreshPush()
{
    const GitStatus status = GitWatch::of(m_workbench).status().value_or(GitStatus());
    const bool hasNews = m_remote.unpushed != 0;
    m_destination->setText(
        m_remote.name.isEmpty()
            ? "This repository has no remote."
            : revealHidden((hasNews ? status.branch + " goes to " : "Nothing new for ") + m_remote.pushUrl));
    m_push->setText(m_remote.unpushed > 0 ? "Push " + countOf(*m_remote.unpushed, "commit") : "Push");
    m_push->setEnabled(hasNews && !m_remote.name.isEmpty() && !status.branch.isEmpty() &&
                       !status.head.isEmpty() && !m_jobs->isBusy());
}

void GitPane::push()
{
    m_jobs->run(
        "Pushing…", "Nothing was pushed",
        [url = m_remote.pushUrl](Session &session, Cancel cancel) {
            return pushBranch(session, url, std::move(cancel));
        },
        [this](const Result<> &) {
            m_jobs->say("Pushed.");
            m_wantsLookUp = true;
        });
}

} // namespace paddock
