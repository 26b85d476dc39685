#include "ui/changes/ChangesPane.h"

#include "core/engine/Session.h"
#include "core/git/CommitTree.h"
#include "core/undo/Undo.h"
#include "core/workspace/Naming.h"
#include "ui/changes/ChangeListModel.h"
#include "ui/changes/ChangesView.h"
#include "ui/changes/OfferUndo.h"
#include "ui/code/PaneColumn.h"
#include "ui/diff/DiffView.h"
#include "ui/git/GitWatch.h"
#include "ui/review/LineActions.h"
#include "ui/theme/ElidedLabel.h"
#include "ui/theme/Widgets.h"
#include "ui/workbench/Desk.h"
#include "ui/workbench/Workbench.h"

#include <QComboBox>
#include <QToolButton>

namespace paddock {
namespace {

QComboBox *snapshotChooser(const QString &objectName, const QString &name)
{
    auto *chooser = named(new QComboBox, objectName, name);
    chooser->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    chooser->setMinimumContentsLength(10);
    return chooser;
}

struct Review {
    QString since;         // the start, with each marked file as it was when it was marked
    QSet<QString> current; // the marked files that have not changed since
};

Task<Result<Review>> reviewOf(Paths paths, RootPair roots, QJsonObject marks)
{
    QMap<QString, QString> versions;
    for (const QString &path : marks.keys())
        versions.insert(path, marks[path].toString());
    const auto since = co_await rootWithVersions(paths, roots.from, versions);
    const auto changes = since ? co_await snapshotChanges(paths, *since, roots.to) : fail(since.error());
    co_return changes.map([&](const QList<SnapshotChange> &changed) {
        Review review{*since, {versions.keyBegin(), versions.keyEnd()}};
        for (const SnapshotChange &change : changed)
            review.current.remove(change.path);
        return review;
    });
}

// Such as "Changed by “Fix the login”: a.py".
QString workOfOthers(const Timeline &timeline, const RootPair &roots)
{
    QStringList parts;
    bool isBetween = false;
    for (const event::Snapshot &snapshot : timeline.snapshots()) {
        QStringList paths;
        for (const FileChange &file : snapshot.files)
            paths.append(file.path);
        if (isBetween && snapshot.cause == SnapshotCause::User && !snapshot.label.isEmpty())
            parts.append(snapshot.label + ": " + undo::fewOf(paths));
        isBetween = snapshot.root != roots.to && (isBetween || snapshot.root == roots.from);
    }
    return revealHidden(parts.join(". "));
}

} // namespace

ChangesPane::ChangesPane(Workbench &workbench)
    : m_workbench(workbench),
      m_scope(named(new QComboBox, "changesScope", tr("Changes of"))),
      m_from(snapshotChooser("changesFrom", tr("From snapshot"))),
      m_to(snapshotChooser("changesTo", tr("To snapshot"))),
      m_snapshotRow(new QWidget),
      m_subject(named(new ElidedLabel, "changesSubject", tr("What is compared"))),
      m_summary(named(plainLabel({}, Role::Muted), "changesSummary", tr("Size of the changes"))),
      m_onlyNew(textButton("onlyUnreviewed", "filter", tr("Not reviewed"),
                           tr("Show only what has changed since you ticked a file as reviewed"))),
      m_sideBySide(iconButton("sideBySide", "compare", tr("Side by side"))),
      m_view(new ChangesView(workbench)),
      m_refresh(this, 30, [this] { refresh(); })
{
    setObjectName("changesPane");
    m_scope->addItems({tr("Whole conversation"), tr("This run"), tr("Selected call"), tr("Two snapshots"),
                       tr("Since HEAD"), tr("Since the default branch")});
    m_onlyNew->setCheckable(true);
    m_view->files()->setTicked({});
    m_sideBySide->setCheckable(true);
    buildLayout();
    connectWorkbench();

    DiffView *diff = m_view->diffView();
    diff->setActions(tr("Revert file"), tr("Revert"));
    for (LineView *column : diff->columns())
        offerLineActions(workbench, column, true);
    connect(m_view->files(), &ChangeListModel::tickChanged, this, &ChangesPane::markReviewed);
    connect(m_onlyNew, &QToolButton::toggled, &m_refresh, &WhenVisible::request);
    connect(&GitWatch::of(workbench), &GitWatch::changed, this, [this] {
        if (Scope(m_scope->currentIndex()) >= Scope::Head)
            m_refresh.request();
    });
    connect(diff, &DiffView::fileActionTriggered, this, [this](int file) { revert(file, -1); });
    connect(diff, &DiffView::hunkActionTriggered, this, &ChangesPane::revert);
    connect(m_sideBySide, &QToolButton::toggled, diff, &DiffView::setSideBySide);
    connect(m_view, &ChangesView::summaryChanged, m_summary, &QLabel::setText);
    for (QComboBox *chooser : {m_scope, m_from, m_to})
        connect(chooser, &QComboBox::currentIndexChanged, &m_refresh, &WhenVisible::request);
    m_refresh.request();
}

void ChangesPane::buildLayout()
{
    auto *between = new QHBoxLayout(m_snapshotRow);
    between->setContentsMargins({});
    between->addWidget(m_from, 1);
    between->addWidget(new IconLabel("arrow-right"));
    between->addWidget(m_to, 1);

    QHBoxLayout *tools = toolRow();
    tools->setSpacing(8);
    tools->addWidget(m_scope);
    tools->addWidget(m_subject, 1);
    tools->addWidget(m_snapshotRow, 1);
    tools->addWidget(m_summary);
    tools->addWidget(m_onlyNew);
    tools->addWidget(m_sideBySide);

    paneColumn(this, tools, m_view);
    m_snapshotRow->hide();
}

void ChangesPane::connectWorkbench()
{
    connect(&m_workbench, &Workbench::threadOpened, this, [this] {
        m_from->clear();
        m_to->clear();
        m_work.restart();
        m_onlyNew->setChecked(false);
        m_view->setRoots({});
        setScope(Scope::Thread);
    });
    connect(&m_workbench, &Workbench::eventAdded, this, [this](const Event &event) {
        if (event.is<event::Snapshot>() || event.is<event::Prompt>())
            m_refresh.request();
        // From here on, it would also take back the agent's new work.
        if (event.is<event::Prompt>() || event.is<event::CallStarted>())
            withdrawUndo(m_workbench);
    });
    connect(&m_workbench, &Workbench::selectionChanged, this, &ChangesPane::followSelection);
}

void ChangesPane::setScope(Scope scope)
{
    m_scope->setCurrentIndex(int(scope));
    m_refresh.request();
}

void ChangesPane::followSelection(const Selection &selection)
{
    const Timeline &timeline = m_workbench.timeline();
    switch (selection.kind) {
    case Selection::Kind::None:
        return setScope(Scope::Thread);
    case Selection::Kind::Call:
        return setScope(Scope::Call);
    case Selection::Kind::Step:
        return setScope(Scope::Run);
    case Selection::Kind::Snapshot:
        return compareSnapshots(timeline.snapshots().value(indexOfSnapshot(timeline, selection.id) - 1).id,
                                selection.id);
    }
}

void ChangesPane::compareSnapshots(const QString &from, const QString &to)
{
    if (from.isEmpty() && to.isEmpty())
        return setScope(Scope::Thread);
    listSnapshots();
    m_from->setCurrentIndex(from.isEmpty() ? 0 : m_from->findData(from));
    m_to->setCurrentIndex(to.isEmpty() ? m_to->count() - 1 : m_to->findData(to));
    setScope(Scope::Snapshots);
}

void ChangesPane::showFile(const QString &path)
{
    refresh();
    m_view->showFile(path);
}

void ChangesPane::toggleSideBySide()
{
    m_sideBySide->toggle();
}

void ChangesPane::listSnapshots()
{
    const Timeline &timeline = m_workbench.timeline();
    const bool first = m_to->count() == 0;
    for (int index = m_to->count(); index < timeline.snapshots().size(); ++index) {
        const event::Snapshot &snapshot = timeline.snapshots()[index];
        const QString text =
            QString("%1  %2").arg(index + 1).arg(describeSnapshot(timeline, snapshot).left(60));
        m_from->addItem(text, snapshot.id);
        m_to->addItem(text, snapshot.id);
    }
    if (first)
        m_to->setCurrentIndex(m_to->count() - 1);
}

RootPair ChangesPane::chosenRoots() const
{
    const Timeline &timeline = m_workbench.timeline();
    switch (Scope(m_scope->currentIndex())) {
    case Scope::Run:
        return rootsOfRun(m_workbench, m_workbench.selection());
    case Scope::Call:
        return rootsOfCall(timeline, m_workbench.selection().id);
    case Scope::Snapshots:
        return {timeline.snapshots().value(m_from->currentIndex()).root,
                timeline.snapshots().value(m_to->currentIndex()).root};
    default:
        return rootsOfThread(timeline);
    }
}

void ChangesPane::refresh()
{
    const auto scope = Scope(m_scope->currentIndex());
    const Call *call =
        scope == Scope::Call ? m_workbench.timeline().call(m_workbench.selection().id) : nullptr;
    if (scope == Scope::Snapshots)
        listSnapshots();
    m_snapshotRow->setVisible(scope == Scope::Snapshots);
    m_subject->setVisible(scope != Scope::Snapshots);
    m_subject->setText(call                  ? describeCall(*call)
                       : scope < Scope::Call ? workOfOthers(m_workbench.timeline(), chosenRoots())
                                             : QString());

    if (m_onlyNew->isChecked())
        m_view->setEmptyText(tr("Nothing is left to review"), tr("A file comes back when it changes again."));
    else if (scope >= Scope::Head)
        m_view->setEmptyText(tr("No differences"), tr("The files are as in that commit."));
    else if (call && call->started && !call->started->noSnapshot.isEmpty())
        m_view->setEmptyText(tr("This call ran without a snapshot"), call->started->noSnapshot);
    else if (call)
        m_view->setEmptyText(tr("This call changed no files"),
                             tr("Choose “Whole conversation” above to see all changes."));
    else if (scope == Scope::Call)
        m_view->setEmptyText(tr("No call is selected"),
                             tr("Choose one in the conversation or in Tool calls."));
    else if (scope == Scope::Snapshots)
        m_view->setEmptyText(tr("No differences"), tr("Choose two snapshots above to compare them."));
    else
        m_view->setEmptyText(tr("No changes yet"),
                             tr("What the agent changes appears here as a diff. Click beside a line to "
                                "comment on it, and tick a file once you have reviewed it."));
    m_work.restart();
    scope >= Scope::Head ? compareWithGit() : present(chosenRoots());
}

void ChangesPane::compareWithGit()
{
    const auto choice =
        Scope(m_scope->currentIndex()) == Scope::Head ? CommitChoice::Head : CommitChoice::DefaultBranch;
    m_workbench.inSession([choice](Session &session) { return compareWithCommit(session, choice); }, this,
                          [this, cancel = m_work.token()](const Result<CommitRoots> &roots) {
                              if (cancel.stop_requested())
                                  return;
                              present(roots ? RootPair{roots->commit, roots->present} : RootPair());
                              if (!roots)
                                  m_view->setEmptyText(tr("This cannot be compared"), roots.error().message);
                          });
}

void ChangesPane::present(const RootPair &roots)
{
    const QJsonObject marks = m_workbench.desk().current().reviewed;
    if (marks.isEmpty() || !roots.differs()) {
        m_view->files()->setTicked({});
        return m_view->setRoots(roots);
    }
    m_work.then(reviewOf(m_workbench.paths(), roots, marks), [this, roots](const Result<Review> &review) {
        m_view->files()->setTicked(review.value_or(Review()).current);
        m_view->setRoots({review && m_onlyNew->isChecked() ? review->since : roots.from, roots.to});
    });
}

void ChangesPane::markReviewed(const QString &path, bool isReviewed)
{
    m_workbench.desk().changeCurrent([&](DeskNotes &notes) {
        notes.reviewed.insert(path, isReviewed ? m_view->shownRoots().to : QJsonValue(QJsonValue::Undefined));
    });
    m_refresh.request();
}

void ChangesPane::revert(int file, int hunk)
{
    const FileDiff diff = m_view->diffView()->files().at(file);
    const auto work = [diff, hunk, roots = m_view->shownRoots()](Session &session) {
        return hunk < 0 ? revertFile(session, roots.from, diff.path)
                        : revertHunk(session, roots.to, diff.path, diff.exactHunks.at(hunk));
    };
    const QString text = (hunk < 0 ? tr("Reverted %1.") : tr("Reverted one change in %1.")).arg(diff.path);
    m_workbench.inSession(work, this, [this, text](const Result<Restored> &restored) {
        if (restored)
            offerUndo(m_workbench, (QStringList(text) + restored->warnings).join(' '), *restored);
        else
            m_workbench.showError(restored.error());
    });
}

} // namespace paddock
