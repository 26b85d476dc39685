#include "ui/changes/ChangesView.h"

#include "ui/changes/ChangeListModel.h"
#include "ui/changes/SnapshotDiff.h"
#include "ui/code/PaneColumn.h"
#include "ui/diff/DiffView.h"
#include "ui/theme/CallSummary.h"
#include "ui/theme/Widgets.h"
#include "ui/workbench/Workbench.h"

#include <QBoxLayout>
#include <QLabel>
#include <QListView>
#include <QSplitter>

namespace paddock {

namespace {

struct Differences {
    Result<QList<SnapshotChange>> changes;
    QStringList moves;
};

Task<Differences> differences(Paths paths, RootPair roots)
{
    constexpr qsizetype movesShown = 8;
    Differences found{co_await snapshotChanges(paths, roots.from, roots.to)};
    const QStringList moves = (co_await snapshotMoves(paths, roots.from, roots.to)).value_or(QStringList());
    for (const QString &move : moves.mid(0, movesShown))
        found.moves.append(revealHidden(move.left(200)));
    if (moves.size() > movesShown)
        found.moves.append(QObject::tr("and %1 more").arg(moves.size() - movesShown));
    co_return found;
}

} // namespace

ChangesView::ChangesView(Workbench &workbench, QWidget *parent)
    : QStackedWidget(parent),
      m_workbench(workbench),
      m_model(new ChangeListModel(this)),
      m_list(named(new QListView, "changeList", tr("Changed files"))),
      m_diff(named(new DiffView, "changesDiff", tr("Diff"))),
      m_splitter(new QSplitter),
      m_moves(named(plainLabel({}, Role::Muted), "changesMoves", tr("Changes in git"))),
      m_empty(new EmptyState("diff", {}, {}))
{
    m_list->setModel(m_model);
    m_list->setItemDelegate(new MarkDelegate(m_list));
    m_list->setUniformItemSizes(true);
    m_list->setTextElideMode(Qt::ElideLeft);
    m_list->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    m_list->setFrameShape(NoFrame);
    padRows(m_list);
    m_diff->setPlaceholderText(tr("Comparing…"));
    m_splitter->addWidget(m_list);
    m_splitter->addWidget(m_diff);
    m_splitter->setStretchFactor(1, 1);
    m_splitter->setSizes({190, 500});
    addWidget(m_empty);
    m_moves->setWordWrap(true);
    m_moves->setContentsMargins(10, 6, 10, 6);
    auto *column = new QVBoxLayout(new QWidget);
    column->setContentsMargins({});
    column->setSpacing(0);
    column->addWidget(m_moves);
    column->addWidget(m_splitter, 1);
    addWidget(column->parentWidget());
    setEmptyText(tr("No differences"), tr("The files are the same on both sides."));

    connect(m_list->selectionModel(), &QItemSelectionModel::selectionChanged, this,
            [this](const QItemSelection &chosen) {
                if (!chosen.isEmpty())
                    goToRow(chosen.first().top());
            });
    connect(m_diff, &DiffView::shown, this, &ChangesView::noteShown);
}

void ChangesView::setEmptyText(const QString &title, const QString &text)
{
    m_emptyTitle = title;
    m_emptyText = text;
    if (m_model->rowCount() == 0)
        m_empty->setText(title, text);
}

void ChangesView::setRoots(const RootPair &roots)
{
    if (roots == m_roots)
        return;
    const bool sameStart = roots.from == m_roots.from;
    m_roots = roots;
    m_listing.restart();
    m_diffing.restart();
    if (!roots.differs())
        return showEmpty(m_emptyTitle, m_emptyText);
    m_listing.then(differences(m_workbench.paths(), roots), [this, sameStart](const Differences &found) {
        const auto &[changes, moves] = found;
        if (!changes)
            return showEmpty(tr("These snapshots cannot be compared"), changes.error().message);
        if (changes->isEmpty())
            return moves.isEmpty() ? showEmpty(m_emptyTitle, m_emptyText)
                                   : showEmpty(tr("Changes in git only"), moves.join('\n'));
        m_moves->setText(tr("In git: %1").arg(moves.join("  ·  ")));
        m_moves->setVisible(!moves.isEmpty());
        m_model->setChanges(*changes);
        fitList();
        setCurrentWidget(m_splitter->parentWidget());
        loadFrom(sameStart && m_firstRow < changes->size() ? m_firstRow : 0, sameStart);
    });
}

void ChangesView::showEmpty(const QString &title, const QString &text)
{
    m_loaded = m_shown = {};
    m_model->setChanges({});
    m_diff->setFiles({});
    m_empty->setText(title, text);
    setCurrentWidget(m_empty);
    emit summaryChanged({});
}

void ChangesView::loadFrom(int row, bool keepPosition)
{
    const Cancel cancel = m_diffing.restart();
    m_diffing.then(diffChanges(&m_workbench, m_roots, m_model->changes().mid(row, maxDiffedFiles), cancel),
                   [this, row, keepPosition](QList<FileDiff> files) {
                       if (files.size() < m_model->rowCount())
                           files.append({.notes = {tr("Choose another file in the list to see more.")}});
                       m_firstRow = row;
                       m_loaded = m_roots;
                       m_diff->setFiles(files, keepPosition);
                   });
}

void ChangesView::goToRow(int row)
{
    const int file = row - m_firstRow;
    if (m_diff->reaches(file) && m_diff->files()[file].path == m_model->changes()[row].path)
        m_diff->goToFile(file);
    else
        loadFrom(row, false);
}

void ChangesView::showFile(const QString &path)
{
    m_wantedPath = path;
    if (m_shown != m_roots)
        return;
    const QList<SnapshotChange> &changes = m_model->changes();
    const auto found = std::ranges::find(changes, std::exchange(m_wantedPath, {}), &SnapshotChange::path);
    m_list->setCurrentIndex(m_model->index(int(found - changes.begin())));
}

void ChangesView::resizeEvent(QResizeEvent *)
{
    fitList();
}

// Two narrow columns need the list's room, unless it is the only way to some file.
void ChangesView::fitList()
{
    const bool cramped = m_diff->isSideBySide() && width() < 160 * fontMetrics().averageCharWidth();
    m_list->setVisible((m_model->rowCount() > 1 || m_model->hasBoxes()) &&
                       !(cramped && m_diff->reaches(m_model->rowCount() - 1)));
}

void ChangesView::noteShown()
{
    m_shown = m_loaded;
    fitList();
    if (m_model->rowCount() == 0)
        return;
    int added = 0;
    int removed = 0;
    for (const FileDiff &file : m_diff->files()) {
        added += file.text.added;
        removed += file.text.removed;
    }
    const bool whole = !m_diff->files().isEmpty() && !m_diff->files().last().path.isEmpty();
    emit summaryChanged(countOf(m_model->rowCount(), "file") +
                        (whole ? "  " + lineCounts(added, removed) : QString()));
    if (!m_wantedPath.isEmpty())
        showFile(m_wantedPath);
}

} // namespace paddock
