#include "ui/git/PullRequestView.h"

#include "ui/git/GitJobs.h"
#include "ui/snapshots/ActionDialog.h"
#include "ui/theme/CallSummary.h"
#include "ui/theme/ElidedLabel.h"

#include <QDesktopServices>
#include <QFormLayout>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QToolButton>

namespace paddock {

namespace {

using State = PullRequest::Check::State;

bool isWebPage(const QUrl &url)
{
    return url.scheme() == "https" || url.scheme() == "http";
}

} // namespace

PullRequestView::PullRequestView(Workbench &workbench, GitJobs &jobs)
    : m_workbench(workbench),
      m_jobs(jobs),
      m_title(named(new ElidedLabel, "pullRequest", "Pull request")),
      m_open(pushButton("openPullRequest", "Open a pull request…")),
      m_page(pushButton("forgePage", {}))
{
    auto *row = new QHBoxLayout;
    row->setSpacing(10);
    row->addWidget(new IconLabel("merge"));
    row->addWidget(m_title, 1);
    row->addWidget(m_page);
    row->addWidget(m_open);
    auto *column = new QVBoxLayout(this);
    column->setContentsMargins({});
    column->setSpacing(2);
    column->addLayout(row);

    connect(m_open, &QPushButton::clicked, this, [this] {
        m_jobs.run("Asking for the repository…", "gh could not ask for the repository", draftPullRequest,
                   [this](const Result<PullRequestDraft> &draft) { askToOpen(*draft); });
    });
    connect(m_page, &QPushButton::clicked, this, [this] {
        QDesktopServices::openUrl(m_request ? QUrl(m_request->url) : comparePage(m_remote, m_status.branch));
    });
    connect(&jobs, &GitJobs::busyChanged, this, &PullRequestView::refresh);
    connect(&workbench, &Workbench::threadOpened, this, [this] { present({}); });
}

bool PullRequestView::isPushed() const
{
    return m_remote.unpushed && m_status.branch != m_remote.defaultBranch;
}

void PullRequestView::showState(const GitStatus &status, const GitRemote &remote, bool hasGh)
{
    m_remote = remote;
    m_hasGh = hasGh;
    std::exchange(m_status, status).branch == status.branch ? refresh() : present({});
}

void PullRequestView::lookUp()
{
    if (m_hasGh && isPushed() && !m_jobs.isBusy() && comparePage(m_remote, m_status.branch).isValid())
        m_jobs.run("Asking for the pull request…", "gh could not ask for the pull request", pullRequestOf,
                   [this](const Result<std::optional<PullRequest>> &request) { present(*request); });
}

void PullRequestView::present(const std::optional<PullRequest> &request)
{
    m_request = request;
    delete std::exchange(m_checks, new QWidget);
    auto *column = new QVBoxLayout(m_checks);
    column->setContentsMargins(22, 0, 0, 0);
    column->setSpacing(0);
    const QList<PullRequest::Check> checks = request.value_or(PullRequest()).checks;
    for (const State state : {State::Failed, State::Pending, State::Passed, State::Skipped}) {
        for (const PullRequest::Check &check : checks) {
            if (check.state == state)
                column->addLayout(rowOf(check));
        }
    }
    layout()->addWidget(m_checks);
    refresh();
}

void PullRequestView::refresh()
{
    const bool isOpen = m_request && m_request->state == "open";
    const bool isReady = isPushed() && m_remote.unpushed == 0;
    if (m_request)
        m_title->setText(
            QString("#%1 %2 (%3)")
                .arg(QString::number(m_request->number), revealHidden(m_request->title), m_request->state));
    else if (m_status.branch == m_remote.defaultBranch)
        m_title->setText("A pull request needs a branch of its own.");
    else
        m_title->setText(isReady ? "No pull request yet."
                                 : "Push the branch, and you can open a pull request.");
    setRole(m_title, m_request ? Role::Heading : Role::Muted);
    m_open->setVisible(m_hasGh && !isOpen);
    m_open->setEnabled(isReady && !m_jobs.isBusy());
    m_page->setText(m_request ? "Show in the browser" : "Compare in the browser");
    m_page->setVisible(m_request ? isWebPage(m_request->url)
                                 : isReady && isWebPage(comparePage(m_remote, m_status.branch)));
}

QLayout *PullRequestView::rowOf(const PullRequest::Check &check)
{
    const std::array looks{
        StatusLook{"Running", "running", Color::Accent}, StatusLook{"Passed", "check", Color::Success},
        StatusLook{"Failed", "failed", Color::Danger}, StatusLook{"Skipped", "cancelled", Color::Muted}};
    const StatusLook &look = looks.at(size_t(check.state));
    auto *name = named(new ElidedLabel, "checkName", "Check");
    name->setText(revealHidden(check.name.simplified()) + " · " + look.word);
    auto *row = new QHBoxLayout;
    row->setSpacing(6);
    row->addWidget(new IconLabel(look.icon, look.color, 14));
    row->addWidget(name, 1);
    if (check.state == State::Failed) {
        QToolButton *fix =
            textButton("handOverCheck", "chat", "Hand to the agent", "Put its log in the prompt");
        connect(fix, &QToolButton::clicked, this, [this, check] { handOver(check); });
        row->addWidget(fix);
    }
    QToolButton *page = iconButton("showCheck", "external", "Show this check in the browser");
    page->setToolTip(plainToolTip(check.url));
    page->setEnabled(isWebPage(check.url));
    connect(page, &QToolButton::clicked, this, [check] { QDesktopServices::openUrl(check.url); });
    row->addWidget(page);
    return row;
}

void PullRequestView::handOver(const PullRequest::Check &check)
{
    m_workbench.inSession(
        [request = *m_request, check](Session &session) {
            return logOfCheck(session, request, check, session.tasks.cancellation());
        },
        this,
        [this, check](const Result<QString> &log) {
            emit m_workbench.requests().quote(
                "The check “" + check.name + "” failed on the pull request. Find the cause, and fix it",
                log ? *log : "No log could be had. " + log.error().message + '\n' + check.url);
        });
}

void PullRequestView::askToOpen(const PullRequestDraft &draft)
{
    auto *dialog = new ActionDialog(m_workbench, "pullRequestDialog", "Open a pull request", "Open it");
    dialog->setExplanation(
        revealHidden(QString("From %1, to %2, through your gh.").arg(m_status.branch, draft.repository)));
    auto *title = named(new QLineEdit(draft.title), "pullRequestTitle", "Title");
    auto *base = named(new QLineEdit(draft.base), "pullRequestBase", "Into");
    auto *body = named(new QPlainTextEdit(draft.body), "pullRequestBody", "Description");
    body->setProperty("field", true);
    body->setTabChangesFocus(true);
    auto *form = new QFormLayout;
    form->addRow("&Title", title);
    form->addRow("&Into", base);
    form->addRow("&Description", body);
    dialog->body()->addLayout(form);
    dialog->resize(dialogSize(window(), {640, 420}));
    connect(dialog->confirmButton(), &QPushButton::clicked, dialog, [=, this] {
        dialog->setWorking(true);
        const PullRequestDraft edited{draft.repository, title->text(), body->toPlainText(),
                                      base->text().trimmed()};
        m_workbench.inSession(
            [edited](Session &session) {
                return openPullRequest(session, edited, session.tasks.cancellation());
            },
            dialog,
            [=, this](const Result<> &opened) {
                dialog->setWorking(false);
                if (!opened)
                    return dialog->showFailure(opened.error());
                dialog->accept();
                lookUp();
            });
    });
    dialog->open();
}

} // namespace paddock
