#include "ui/compare/ComparePane.h"

#include "ui/changes/ChangesView.h"
#include "ui/compare/Comparison.h"
#include "ui/theme/CallSummary.h"
#include "ui/theme/ElidedLabel.h"
#include "ui/workbench/Workbench.h"

#include <QComboBox>
#include <QGridLayout>
#include <QHeaderView>
#include <QTabWidget>
#include <QTreeWidget>

namespace paddock {

namespace {

constexpr int compareDelayMs = 200;

// The thread that it came from, else another of its conversation, else the newest other one.
QString counterpartOf(const Thread &thread, const QList<Thread> &threads)
{
    const auto closeness = [&](const Thread &other) {
        return other.id == thread.id                       ? 0
               : other.id == thread.parent                 ? 3
               : other.conversation == thread.conversation ? 2
                                                           : 1;
    };
    return threads.isEmpty() ? QString() : std::ranges::max(threads, {}, closeness).id;
}

QString totalsText(const ComparedSide &side)
{
    QStringList first{side.model.isEmpty() ? "No model" : side.model, countOf(side.totals.steps, "step"),
                      countOf(side.calls, "call")};
    QStringList second{QString("%1 tokens in, %2 out")
                           .arg(formatCount(side.totals.usage.input), formatCount(side.totals.usage.output)),
                       formatDuration(side.workingMs)};
    if (side.totals.costKnown && side.totals.steps > 0)
        second.append(QString("$%1").arg(side.totals.cost, 0, 'f', 2));
    return first.join(" · ") + '\n' + second.join(" · ");
}

// Rows that are there already stay, and so does the place in the list.
void fillComparedRows(QTreeWidget &list, const QList<ComparedRow> &rows)
{
    constexpr qsizetype rowsShown = 2000;
    QList<ComparedRow> shown = rows.mid(0, rowsShown);
    if (rows.isEmpty())
        shown.append({"info", Color::Faint, "Nothing since they parted"});
    else if (rows.size() > rowsShown)
        shown.append({"info", Color::Faint, QString("And %L1 more").arg(rows.size() - rowsShown)});
    while (list.topLevelItemCount() > shown.size())
        delete list.takeTopLevelItem(list.topLevelItemCount() - 1);
    for (int index = 0; index < shown.size(); ++index) {
        QTreeWidgetItem *item =
            index < list.topLevelItemCount() ? list.topLevelItem(index) : new QTreeWidgetItem(&list);
        if (item->text(0) == shown[index].text && item->text(1) == shown[index].outcome)
            continue;
        item->setIcon(0, Theme::icon(shown[index].icon, shown[index].color));
        item->setText(0, shown[index].text);
        item->setToolTip(0, plainToolTip(shown[index].text));
        item->setText(1, shown[index].outcome);
    }
}

} // namespace

ComparePane::ComparePane(Workbench &workbench, QStringList threads)
    : m_workbench(workbench),
      m_asked(std::move(threads)),
      m_refresh(this, compareDelayMs, [this] { refresh(); }),
      m_sides{makeSide("Left"), makeSide("Right")},
      m_parting(named(new ElidedLabel(Role::Heading), "compareParting", "Where they part")),
      m_tabs(named(new QTabWidget, "compareTabs", "What to compare")),
      m_changes(new ChangesView(workbench))
{
    auto *page = new QWidget;
    auto *steps = new QWidget;
    auto *lists = new QHBoxLayout(steps);
    lists->setContentsMargins({});
    auto *grid = new QGridLayout(page);
    grid->setContentsMargins(10, 10, 10, 0);
    for (int column = 0; const Side &side : m_sides) {
        grid->addWidget(side.thread, 0, column);
        grid->addWidget(side.totals, 1, column);
        grid->setColumnStretch(column++, 1);
        lists->addWidget(side.rows, 1);
    }
    grid->addWidget(m_parting, 2, 0, 1, 2);
    grid->addWidget(m_tabs, 3, 0, 1, 2);
    grid->setRowStretch(3, 1);
    m_tabs->setDocumentMode(true);
    m_tabs->addTab(steps, "Since then");
    m_tabs->addTab(m_changes, "Files");
    addWidget(new EmptyState("compare", "Nothing to compare yet",
                             "Fork this thread, or start a second one, to see both side by side."));
    addWidget(page);

    connect(m_changes, &ChangesView::summaryChanged, this, [this](const QString &summary) {
        m_tabs->setTabText(1, summary.isEmpty() ? "Files" : "Files: " + summary);
    });
    connect(&workbench, &Workbench::listsChanged, &m_refresh, &WhenVisible::request);
    connect(workbench.core().notifier(), &Notifier::eventAdded, this, [this](const QString &thread) {
        if (thread == m_sides[0].thread->currentData() || thread == m_sides[1].thread->currentData())
            m_refresh.request();
    });
    refresh();
}

ComparePane::Side ComparePane::makeSide(const QString &name)
{
    const Side side{named(new QComboBox, "compare" + name, name + " thread"),
                    named(wrappedLabel({}, Role::Muted), "compare" + name + "Totals", name + " totals"),
                    named(new QTreeWidget, "compare" + name + "Rows", name + " steps")};
    side.thread->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    side.rows->setColumnCount(2);
    side.rows->setHeaderHidden(true);
    side.rows->setRootIsDecorated(false);
    side.rows->setUniformRowHeights(true);
    side.rows->setFrameShape(NoFrame);
    side.rows->header()->setStretchLastSection(false);
    side.rows->header()->setSectionResizeMode(0, QHeaderView::Stretch);
    side.rows->header()->resizeSection(1, fontMetrics().horizontalAdvance("Cancelled  "));
    connect(side.thread, &QComboBox::activated, this, &ComparePane::refresh);
    return side;
}

void ComparePane::listThreads()
{
    const Thread &current = m_workbench.currentThread();
    const QList<Thread> &threads = m_workbench.threads();
    const std::array defaults{m_asked.value(0, counterpartOf(current, threads)),
                              m_asked.value(1, current.id)};
    for (int place = 0; place < std::ssize(m_sides); ++place) {
        const Side &side = m_sides[place];
        const QString chosen =
            side.thread->count() > 1 ? side.thread->currentData().toString() : defaults[place];
        if (side.thread->view()->isVisible())
            continue;
        side.thread->clear();
        for (const Thread &thread : threads)
            side.thread->addItem(thread.title.isEmpty() ? thread.id : revealHidden(thread.title), thread.id);
        const int found = side.thread->findData(chosen);
        side.thread->setCurrentIndex(found >= 0 ? found : place);
    }
    setCurrentIndex(threads.size() > 1 ? 1 : 0);
}

void ComparePane::refresh()
{
    listThreads();
    // One read at a time: during a run, the next is often due before a long one has ended.
    m_changedMeanwhile = m_reading;
    if (currentIndex() == 0 || std::exchange(m_reading, true))
        return;
    const std::array threads{m_sides[0].thread->currentData().toString(),
                             m_sides[1].thread->currentData().toString()};
    m_workbench.core().readJournal(
        [threads](Journal &journal) { return compareThreads(journal, threads); }, this,
        [this](const Result<Comparison> &comparison) {
            m_reading = false;
            present(comparison ? *comparison : Comparison{comparison.error().message});
            if (m_changedMeanwhile)
                m_refresh.request();
        });
}

void ComparePane::present(const Comparison &comparison)
{
    m_parting->setText(comparison.parting);
    for (size_t side = 0; side < m_sides.size(); ++side) {
        m_sides[side].totals->setText(totalsText(comparison.sides[side]));
        fillComparedRows(*m_sides[side].rows, comparison.sides[side].rows);
    }
    const RootPair roots{comparison.sides[0].root, comparison.sides[1].root};
    const bool comparable = !roots.from.isEmpty() && !roots.to.isEmpty();
    m_changes->setEmptyText(comparable ? "The files are the same" : "No files to compare",
                            comparable ? "Their last snapshots do not differ."
                                       : "One of the threads has no snapshot.");
    m_changes->setRoots(comparable ? roots : RootPair());
}

} // namespace paddock
