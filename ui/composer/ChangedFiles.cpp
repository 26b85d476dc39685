#include "ui/composer/ChangedFiles.h"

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
      m_undo(textButton("undoRun", "undo", "Undo", "Put the files back as they were before these changes"))
{
    setObjectName("changedFiles");
    m_count->setObjectName("changedFilesCount");
    QToolButton *review = textButton("reviewRun", "diff", "Review", "Show these changes");
    connect(review, &QToolButton::clicked, &workbench.requests(), &Requests::showRunChanges);
    connect(m_undo, &QToolButton::clicked, this, [this] {
        if (const Call *first = m_workbench.timeline().call(m_firstCall))
            emit m_workbench.requests().restore(Selection::snapshot(first->snapshotBefore));
    });

    auto *row = new QHBoxLayout(this);
    row->setContentsMargins(9, 0, 0, 0);
    row->addWidget(m_count);
    row->addWidget(m_names, 1);
    row->addWidget(review);
    row->addWidget(m_undo);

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
    add(Event::of(event::Prompt{}));
    const QList<Event> &events = m_workbench.events();
    const auto prompt = std::find_if(events.rbegin(), events.rend(), std::mem_fn(&Event::is<event::Prompt>));
    std::for_each(prompt.base(), events.end(), [this](const Event &event) { add(event); });
    refresh();
}

void ChangedFiles::add(const Event &event)
{
    const auto snapshot = event.is<event::Snapshot>() ? event.as<event::Snapshot>() : event::Snapshot();
    if (event.is<event::Prompt>() || snapshot.cause == SnapshotCause::Restore) {
        m_changes.clear();
        m_unnamed = 0;
        m_firstCall.clear();
    }
    if (snapshot.cause != SnapshotCause::Call || snapshot.files.isEmpty())
        return;
    if (m_firstCall.isEmpty())
        m_firstCall = snapshot.key;
    m_unnamed += snapshot.added + snapshot.changed + snapshot.deleted - snapshot.files.size();
    for (const FileChange &file : snapshot.files) {
        if (!m_changes.contains(file.path))
            m_changes.insert(file.path, file.change);
        else if (m_changes.value(file.path) == "added" && file.change == "deleted")
            m_changes.remove(file.path);
    }
}

void ChangedFiles::refresh()
{
    constexpr int maxNames = 12;
    QStringList names;
    for (auto path = m_changes.keyBegin(); path != m_changes.keyEnd() && names.size() < maxNames; ++path)
        names.append(path->section('/', -1));
    const QString count = countOf(m_changes.size() + m_unnamed, "file") + " changed";
    m_count->setText(m_unnamed > 0 ? "About " + count : count);
    m_names->setText(revealHidden(names.join(", ")).simplified());
    m_undo->setEnabled(!m_workbench.isRunning());
    setVisible(!m_changes.isEmpty());
}

} // namespace paddock
