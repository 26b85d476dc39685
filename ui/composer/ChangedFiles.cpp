#include "ui/composer/ChangedFiles.h"

#include "ui/changes/Moments.h"
#include "ui/git/GitWatch.h"
#include "ui/theme/CallSummary.h"
#include "ui/theme/ElidedLabel.h"
#include "ui/workbench/Workbench.h"

#include <QBoxLayout>
#include <QToolButton>

namespace paddock {

ChangedFiles::ChangedFiles(Workbench &workbench)
    : m_workbench(workbench),
      m_count(plainLabel()),
      m_names(new ElidedLabel(Role::Muted)),
      m_undo(textButton("undoRun", "undo", "Undo", "Take these changes back, and keep your own"))
{
    setObjectName("changedFiles");
    m_count->setObjectName("changedFilesCount");
    QToolButton *review = textButton("reviewRun", "diff", "Review", "Show these changes");
    connect(review, &QToolButton::clicked, this, [this] {
        m_undo->isHidden() ? emit m_workbench.requests().showChanges({}, {})
                           : emit m_workbench.requests().showRunChanges();
    });
    connect(m_undo, &QToolButton::clicked, this, [this] { emit m_workbench.requests().undo({}); });

    m_commit = textButton("commitRun", "check", "Commit", "Commit, push, and open a pull request");
    m_apply = textButton("applyRun", "merge", "Apply",
                         "Merge this copy's changes into the folder that it came from");
    m_branch = textButton("branchRun", "fork", "As a branch", "Bring this copy's work home as a new branch");
    connect(m_commit, &QToolButton::clicked, &workbench.requests(), &Requests::commit);
    for (QToolButton *button : {m_apply, m_branch})
        connect(button, &QToolButton::clicked, this,
                [this, button] { emit m_workbench.requests().apply(button == m_branch); });

    auto *row = new QHBoxLayout(this);
    row->setContentsMargins(9, 0, 0, 0);
    row->setSpacing(2);
    row->addWidget(m_count);
    row->addSpacing(4);
    row->addWidget(m_names, 1);
    for (QToolButton *button : {review, m_undo, m_apply, m_branch, m_commit})
        row->addWidget(button);

    connect(&GitWatch::of(workbench), &GitWatch::changed, this, &ChangedFiles::refresh);
    connect(&workbench, &Workbench::threadOpened, this, &ChangedFiles::reload);
    connect(&workbench, &Workbench::threadChanged, this, &ChangedFiles::refresh);
    connect(&workbench, &Workbench::eventAdded, this, [this](const Event &event) {
        add(event);
        if (event.is<event::Prompt>() || event.is<event::Snapshot>())
            refresh();
    });
    hide();
}

void ChangedFiles::reload()
{
    m_calls.clear();
    m_undone.clear();
    const QList<Event> &events = m_workbench.events();
    const auto prompt = std::find_if(events.rbegin(), events.rend(), std::mem_fn(&Event::is<event::Prompt>));
    std::for_each(prompt.base(), events.end(), [this](const Event &event) { add(event); });
    refresh();
}

void ChangedFiles::add(const Event &event)
{
    const auto snapshot = event.is<event::Snapshot>() ? event.as<event::Snapshot>() : event::Snapshot();
    if (event.is<event::Prompt>())
        m_calls.clear();
    if (event.is<event::Snapshot>() && snapshot.cause == SnapshotCause::Call)
        m_calls.append(snapshot);
    if (snapshot.undone)
        m_undone = {snapshot.undone->begin(), snapshot.undone->end()};
}

void ChangedFiles::refresh()
{
    QMap<QString, QString> changes; // by path
    QStringList moves;
    qint64 unnamed = 0; // snapshots name only their first few files
    for (const event::Snapshot &snapshot : std::as_const(m_calls)) {
        if (m_undone.contains(snapshot.id))
            continue;
        moves += snapshot.moves.value_or(QStringList());
        unnamed += snapshot.added + snapshot.changed + snapshot.deleted - snapshot.files.size();
        for (const FileChange &file : snapshot.files) {
            if (!changes.contains(file.path))
                changes.insert(file.path, file.change);
            else if (changes.value(file.path) == "added" && file.change == "deleted")
                changes.remove(file.path);
        }
    }

    constexpr int maxNames = 12;
    QStringList names;
    for (auto path = changes.keyBegin(); path != changes.keyEnd() && names.size() < maxNames; ++path)
        names.append(path->section('/', -1));
    const QString count =
        changes.isEmpty() ? "Changed in git" : countOf(changes.size() + unnamed, "file") + " changed";
    const bool hasChanges = !changes.isEmpty() || !moves.isEmpty();
    const bool isCopy = !m_workbench.currentThread().settings.origin.isEmpty();
    const std::optional<GitStatus> &git = GitWatch::of(m_workbench).status();
    m_count->setText(!hasChanges   ? "Earlier changes are in this copy"
                     : unnamed > 0 ? "About " + count
                                   : count);
    m_names->setText(revealHidden((names + moves.mid(0, maxNames)).join(", ")).simplified());
    m_undo->setVisible(hasChanges);
    m_apply->setVisible(isCopy);
    m_branch->setVisible(isCopy && git);
    m_commit->setVisible(git.has_value()); // also with nothing to commit, so that the others stay put
    for (QToolButton *button : {m_undo, m_apply, m_branch, m_commit})
        button->setEnabled(!m_workbench.isRunning());
    setVisible(hasChanges || (isCopy && rootsOfThread(m_workbench.timeline()).differs()));
}

} // namespace paddock
