#include "ui/attempts/Board.h"

#include "core/attempts/Attempts.h"
#include "core/config/OutsideAgents.h"
#include "ui/changes/ChangesView.h"
#include "ui/code/PaneColumn.h"
#include "ui/theme/CallSummary.h"
#include "ui/theme/ElidedLabel.h"
#include "ui/workbench/Workbench.h"

#include <QHeaderView>
#include <QPushButton>
#include <QSplitter>
#include <QTreeWidget>

namespace paddock {

namespace {

using State = Standing::State;

enum Column { NameColumn, StateColumn, ChangesColumn, StepsColumn, CostColumn };

void describeAttempt(QTreeWidgetItem &row, const Standing &one)
{
    const std::array looks{StatusLook{{}, "done", Color::Success},
                           statusLook(CallStatus::Failed),
                           statusLook(CallStatus::Running),
                           statusLook(CallStatus::Waiting),
                           StatusLook{{}, "warning", Color::Warning},
                           statusLook(CallStatus::Cancelled),
                           statusLook(CallStatus::Failed)};
    const StatusLook &look = looks.at(size_t(one.state));
    const QString tests = one.verdict ? one.verdict->testsNote() : QString();
    row.setIcon(NameColumn, Theme::icon(look.icon, look.color));
    row.setText(NameColumn, revealHidden(one.thread.title + " · " + titleOf(one.thread.settings.model)));
    row.setText(StateColumn,
                one.stateInWords() + (one.verdict && one.verdict->mayBeWeakened() ? ", tests changed" : ""));
    row.setToolTip(StateColumn, plainToolTip((one.message + '\n' + tests).trimmed()));
    row.setText(ChangesColumn, one.size.files == 0 ? "None" : lineCounts(one.size.added, one.size.removed));
    row.setText(StepsColumn, QString::number(one.spent.steps));
    row.setText(CostColumn, one.spent.costKnown
                                ? QString("$%1").arg(one.spent.cost, 0, 'f', 3)
                                : formatCount(one.spent.usage.input + one.spent.usage.output) + " tokens");
}

QString summaryOf(const Standings &standings)
{
    QStringList words;
    Totals spent;
    for (const Standing &one : standings.ranked) {
        words.append(one.stateInWords().toLower());
        spent.add(one.spent);
    }
    QStringList parts;
    for (const QString &word : std::as_const(words))
        parts.append(QString("%1 %2").arg(words.count(word)).arg(word));
    parts.removeDuplicates();
    return parts.join(", ") + (spent.costKnown ? QString(" · $%1").arg(spent.cost, 0, 'f', 2) : QString());
}

} // namespace

Board::Board(Workbench &workbench, QString thread)
    : m_workbench(workbench),
      m_thread(std::move(thread)),
      m_refresh(this, 200, [this] { read(); }),
      m_summary(named(new ElidedLabel(Role::Heading), "attemptsSummary", "How the attempts stand")),
      m_list(named(new QTreeWidget, "attemptList", "Attempts, the best first")),
      m_changes(new ChangesView(workbench)),
      m_open(pushButton("openAttempt", "Open")),
      m_compare(pushButton("compareAttempts", "Compare two")),
      m_apply(pushButton("applyAttempt", "Apply…", Role::Primary)),
      m_stop(pushButton("stopAttempts", "Stop all", Role::Danger)),
      m_continue(pushButton("continueAttempts", "Continue"))
{
    setObjectName("attemptsBoard");
    m_list->setHeaderLabels({"Attempt", "State", "Changes", "Steps", "Cost"});
    m_list->setRootIsDecorated(false);
    m_list->setUniformRowHeights(true);
    m_list->setFrameShape(QFrame::NoFrame);
    m_list->setSelectionMode(QAbstractItemView::ExtendedSelection);
    m_list->header()->setStretchLastSection(false);
    m_list->header()->setSectionResizeMode(NameColumn, QHeaderView::Stretch);
    m_changes->setEmptyText("No changes to show",
                            "Choose an attempt to see its changes, or two to compare them.");
    auto *splitter = new QSplitter(Qt::Vertical);
    splitter->addWidget(m_list);
    splitter->addWidget(m_changes);
    splitter->setSizes({200, 300});
    paneColumn(this, makeButtons(), splitter);

    connect(m_list, &QTreeWidget::itemSelectionChanged, this, [this] {
        m_followsBest = false;
        followSelection();
    });
    connect(m_list, &QTreeWidget::itemActivated, m_open, &QPushButton::click);
    connect(&workbench, &Workbench::listsChanged, &m_refresh, &WhenVisible::request);
    connect(workbench.core().notifier(), &Notifier::eventAdded, this, [this](const QString &thread) {
        if (m_standings.attempts.threads.contains(thread))
            m_refresh.request();
    });
    // Another conversation has other rules for what a diff may show.
    connect(&workbench, &Workbench::threadOpened, this, [this, own = workbench.currentThread().conversation] {
        if (m_workbench.currentThread().conversation != own)
            m_workbench.frame().closeTab("attempts");
    });
    present({});
    read();
}

QLayout *Board::makeButtons()
{
    const auto openThen = [this](bool applies) {
        m_workbench.openThread(selected().first().thread.id, [&workbench = m_workbench, applies] {
            applies ? emit workbench.requests().apply(false) : workbench.frame().showTab("conversation");
        });
    };
    connect(m_open, &QPushButton::clicked, this, [openThen] { openThen(false); });
    connect(m_apply, &QPushButton::clicked, this, [openThen] { openThen(true); });
    connect(m_compare, &QPushButton::clicked, this, [this] {
        emit m_workbench.requests().compare(selected().first().thread.id, selected().last().thread.id);
    });
    connect(m_continue, &QPushButton::clicked, this, &Board::run);
    connect(m_stop, &QPushButton::clicked, this, [this] {
        m_workbench.core().inEngine(
            [thread = m_thread](Engine &engine) { return stopAttempts(engine, thread); }, this,
            [this](const Result<> &stopped) {
                if (!stopped)
                    m_workbench.showError(stopped.error());
            });
    });
    QHBoxLayout *row = toolRow();
    row->setContentsMargins(10, 5, 6, 5);
    row->setSpacing(6);
    row->addWidget(m_summary, 1);
    for (QPushButton *button : {m_stop, m_continue, m_open, m_compare, m_apply})
        row->addWidget(button);
    return row;
}

void Board::run()
{
    m_continue->hide();
    m_workbench.core().inEngine([thread = m_thread](Engine &engine) { return runAttempts(engine, thread); },
                                &m_workbench,
                                [&workbench = m_workbench](const Result<Standings> &ended) {
                                    if (!ended)
                                        workbench.showError(ended.error());
                                });
}

void Board::read()
{
    m_isStale = m_isReading;
    if (std::exchange(m_isReading, true))
        return;
    m_workbench.core().readJournal(
        [paths = m_workbench.paths(), thread = m_thread, earlier = m_standings](Journal &journal) {
            return readStandings(journal, paths, thread, earlier);
        },
        this,
        [this](const Result<Standings> &standings) {
            m_isReading = false;
            present(standings.value_or(Standings()));
            if (!standings)
                m_summary->setText(standings.error().message);
            if (m_isStale)
                m_refresh.request();
        });
}

void Board::present(const Standings &standings)
{
    QStringList chosen;
    for (const Standing &one : m_followsBest ? standings.ranked.mid(0, 1) : selected())
        chosen.append(one.thread.id);
    m_standings = standings;
    const QSignalBlocker unchanged(m_list);
    while (m_list->topLevelItemCount() > standings.ranked.size())
        delete m_list->takeTopLevelItem(0);
    for (int index = 0; const Standing &one : standings.ranked) {
        QTreeWidgetItem *row =
            index < m_list->topLevelItemCount() ? m_list->topLevelItem(index) : new QTreeWidgetItem(m_list);
        describeAttempt(*row, one);
        row->setSelected(chosen.contains(one.thread.id));
        ++index;
    }
    // Once: a header that follows its contents measures every row for each changed cell.
    for (const Column column : {StateColumn, ChangesColumn, StepsColumn, CostColumn})
        m_list->resizeColumnToContents(column);
    m_summary->setText(summaryOf(standings));
    m_stop->setVisible(standings.has(State::Running) || standings.has(State::Paused));
    m_continue->setVisible(
        !standings.isDecided() && !standings.has(State::Running) &&
        (standings.has(State::CutOff) || standings.has(State::Limit) || standings.has(State::Error)));
    followSelection();
}

QList<Standing> Board::selected() const
{
    QList<Standing> chosen;
    for (int index = 0; index < m_list->topLevelItemCount(); ++index) {
        if (m_list->topLevelItem(index)->isSelected())
            chosen.append(m_standings.ranked[index]);
    }
    return chosen;
}

void Board::followSelection()
{
    const QList<Standing> chosen = selected();
    m_open->setEnabled(chosen.size() == 1);
    m_apply->setEnabled(chosen.size() == 1 && chosen.first().state != State::Running &&
                        chosen.first().firstRoot != chosen.first().lastRoot);
    m_compare->setEnabled(chosen.size() == 2);
    m_changes->setRoots(chosen.size() == 1 && !chosen.first().firstRoot.isEmpty()
                            ? RootPair{chosen.first().firstRoot, chosen.first().lastRoot}
                            : RootPair());
}

} // namespace paddock
