#include "ui/git/CommitForm.h"

#include "core/git/Branch.h"
#include "core/git/Commit.h"
#include "ui/changes/ChangeListModel.h"
#include "ui/code/PaneColumn.h"
#include "ui/git/GitJobs.h"
#include "ui/theme/CallSummary.h"
#include "ui/theme/Widgets.h"
#include "ui/workbench/Desk.h"

#include <QLabel>
#include <QLineEdit>
#include <QListView>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QShortcut>
#include <QToolButton>

namespace paddock {

CommitForm::CommitForm(Workbench &workbench, GitJobs &jobs)
    : m_workbench(workbench),
      m_jobs(jobs),
      m_files(new ChangeListModel(this)),
      m_message(named(new QPlainTextEdit, "commitMessage", "Commit message")),
      m_branch(named(new QLineEdit, "commitBranch", "Branch")),
      m_draft(textButton("draftMessage", "model", "Draft", "Have this task's model write the message")),
      m_commit(pushButton("commit", "Commit", Role::Primary))
{
    auto *list = named(new QListView, "commitFiles", "Files to commit");
    list->setModel(m_files);
    list->setItemDelegate(new MarkDelegate(list));
    list->setUniformItemSizes(true);
    list->setTextElideMode(Qt::ElideLeft);
    list->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setRole(list, Role::Card);
    padRows(list);
    m_message->setProperty("field", true);
    m_message->setPlaceholderText("The message: what changes, and why");
    m_message->setTabChangesFocus(true);
    m_branch->setToolTip("Another name makes a new branch for this commit");
    m_commit->setToolTip("Ctrl+Enter. Your hooks run, on this machine");
    for (QWidget *field : {static_cast<QWidget *>(list), static_cast<QWidget *>(m_message)}) {
        field->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
        field->setMinimumHeight(64);
    }

    auto *fields = new QHBoxLayout;
    fields->addWidget(list, 2);
    fields->addWidget(m_message, 3);
    auto *row = new QHBoxLayout;
    row->addWidget(plainLabel("To the branch", Role::Muted));
    row->addWidget(m_branch, 1);
    row->addWidget(m_draft);
    row->addWidget(m_commit);
    auto *column = new QVBoxLayout(this);
    column->setContentsMargins({});
    column->addLayout(fields, 1);
    column->addLayout(row);

    connect(m_files, &ChangeListModel::tickChanged, this, [this](const QString &path, bool ticked) {
        m_choices[path] = ticked;
        refreshButtons();
    });
    connect(m_message, &QPlainTextEdit::textChanged, this, [this] {
        m_workbench.desk().changeCurrent(
            [this](DeskNotes &notes) { notes.commitMessage = m_message->toPlainText(); });
        refreshButtons();
    });
    connect(m_draft, &QToolButton::clicked, this, &CommitForm::draft);
    connect(m_commit, &QPushButton::clicked, this, &CommitForm::commit);
    new QShortcut(QKeySequence("Ctrl+Return"), this, m_commit, &QPushButton::click,
                  Qt::WidgetWithChildrenShortcut);
    connect(&jobs, &GitJobs::busyChanged, this, &CommitForm::refreshButtons);
    connect(&workbench, &Workbench::threadChanged, this, &CommitForm::refreshButtons);
    connect(&workbench, &Workbench::threadOpened, this, &CommitForm::reset);
}

void CommitForm::reset()
{
    m_choices.clear();
    m_branch->setModified(false);
    const QSignalBlocker unchanged(m_message);
    m_message->setPlainText(m_workbench.desk().current().commitMessage);
}

void CommitForm::showState(const GitStatus &status, const GitRemote &remote)
{
    m_status = status;
    QList<SnapshotChange> changes;
    for (const GitStatus::File &file : status.files)
        changes.append(
            {file.path,
             enumFromName<SnapshotChange::Kind>(file.change).value_or(SnapshotChange::Kind::Changed)});
    m_files->setChanges(changes);
    const QStringList chosen = chosenPaths();
    m_files->setTicked({chosen.begin(), chosen.end()});
    // What is done in a copy is meant for a branch of its own.
    const Thread &thread = m_workbench.currentThread();
    const bool wantsNew = status.branch.isEmpty() ||
                          (!thread.settings.origin.isEmpty() && status.branch == remote.defaultBranch);
    m_branch->setEnabled(status.operation.isEmpty());
    if (!m_branch->isModified() || !m_branch->isEnabled())
        m_branch->setText(wantsNew && m_branch->isEnabled() ? branchNameFor(thread.title) : status.branch);
    refreshButtons();
}

QStringList CommitForm::chosenPaths() const
{
    QStringList paths;
    for (const GitStatus::File &file : m_status.files) {
        if (m_choices.value(file.path, !file.looksSecret() && file.change != "conflict"))
            paths.append(file.path);
    }
    return paths;
}

void CommitForm::refreshButtons()
{
    const qsizetype chosen = chosenPaths().size();
    const bool mayAct =
        (chosen > 0 || !m_status.operation.isEmpty()) && !m_jobs.isBusy() && !m_workbench.isRunning();
    m_commit->setText(chosen > 0 ? "Commit " + countOf(chosen, "file") : "Commit");
    m_commit->setEnabled(mayAct && !m_message->toPlainText().trimmed().isEmpty());
    m_draft->setEnabled(mayAct && !m_workbench.currentThread().settings.model.name.isEmpty());
}

void CommitForm::draftIfEmpty()
{
    m_message->setFocus();
    if (m_message->document()->isEmpty() && m_draft->isEnabled())
        draft();
}

void CommitForm::draft()
{
    m_jobs.run(
        "Drafting the message…", "The model wrote no message",
        [paths = chosenPaths()](Session &session, Cancel cancel) {
            return draftCommitMessage(session, paths, std::move(cancel));
        },
        [this, before = m_message->toPlainText()](const Result<QString> &message) {
            // As an edit, which Ctrl+Z takes back; and below what was typed meanwhile.
            const bool wasTypedIn = m_message->toPlainText() != before;
            wasTypedIn ? m_message->moveCursor(QTextCursor::End) : m_message->selectAll();
            m_message->insertPlainText((wasTypedIn ? "\n\n" : "") + *message);
        });
}

void CommitForm::commit()
{
    const CommitRequest request{m_message->toPlainText(), chosenPaths(), m_branch->text().trimmed()};
    m_jobs.run(
        "Committing…", "Nothing was committed",
        [request](Session &session, Cancel cancel) {
            return commitFiles(session, request, std::move(cancel));
        },
        [this](const Result<QString> &summary) {
            m_message->clear();
            m_branch->setModified(false);
            m_jobs.say("Committed " + summary->section('\n', 0, 0));
        },
        [this, thread = m_workbench.currentThread()] {
            m_workbench.desk().change(thread, [](DeskNotes &notes) { notes.commitMessage.clear(); });
        });
}

} // namespace paddock
