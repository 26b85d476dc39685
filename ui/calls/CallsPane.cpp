#include "ui/calls/CallsPane.h"

#include "ui/calls/CallDelegate.h"
#include "ui/calls/CallModel.h"
#include "ui/calls/ShareBar.h"
#include "ui/changes/Moments.h"
#include "ui/code/PaneColumn.h"
#include "ui/theme/CallSummary.h"
#include "ui/theme/Widgets.h"
#include "ui/workbench/Workbench.h"

#include <QComboBox>
#include <QMenu>
#include <QScopedValueRollback>
#include <QScrollBar>
#include <QStackedWidget>
#include <QToolButton>
#include <QTreeView>

namespace paddock {
namespace {

const Call *newestRunningCall(const Timeline &timeline)
{
    const auto &calls = timeline.calls();
    const qint64 stepStart =
        timeline.stepCalls().isEmpty() ? 0 : timeline.call(timeline.stepCalls().first())->requestEvent;
    for (auto call = calls.rbegin(); call != calls.rend() && call->requestEvent >= stepStart; ++call) {
        if (call->status() == CallStatus::Running)
            return &*call;
    }
    return nullptr;
}

} // namespace

CallsPane::CallsPane(Workbench &workbench)
    : m_workbench(workbench),
      m_model(new CallModel(workbench.events(), workbench.timeline(), this)),
      m_filter(new CallFilter(m_model)),
      m_view(named(new QTreeView, "callList", tr("Tool calls"))),
      m_tool(named(new QComboBox, "callToolFilter", tr("Filter by tool"))),
      m_status(named(new QComboBox, "callStatusFilter", tr("Filter by status"))),
      m_pages(new QStackedWidget),
      m_empty(new EmptyState("timeline", {}, {})),
      m_totals(named(new ShareBar, "callTotals", tr("Where the time went"))),
      m_refresh(this, 30, [this] { refresh(); }),
      m_tick(this, 1000, [this] { refresh(); })
{
    setObjectName("callsPane");
    m_tool->addItem(tr("All tools"));
    m_status->addItems({tr("Any status"), tr("Failed"), tr("Succeeded"), tr("Not finished"), tr("Denied"),
                        tr("Stopped"), tr("Changed files"), tr("With model steps")});
    for (QComboBox *filter : {m_tool, m_status}) {
        filter->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
        filter->setMinimumContentsLength(4);
        connect(filter, &QComboBox::currentIndexChanged, this, &CallsPane::applyFilter);
    }
    buildLayout();
    setUpView();
    connectWorkbench();
    refresh();
}

void CallsPane::buildLayout()
{
    QToolButton *nextFailure =
        textButton("nextFailureButton", "warning", tr("Next"), tr("Next failure (F8)"));
    connect(nextFailure, &QToolButton::clicked, this, &CallsPane::selectNextFailure);
    QHBoxLayout *tools = toolRow();
    tools->addWidget(m_tool, 1);
    tools->addWidget(m_status, 1);
    tools->addWidget(nextFailure);

    m_pages->addWidget(m_empty);
    m_pages->addWidget(m_view);
    m_totals->setContentsMargins(8, 5, 8, 4);
    paneColumn(this, tools, m_pages)->addWidget(m_totals);
    setFocusProxy(m_view);
}

void CallsPane::setUpView()
{
    auto *delegate = new CallDelegate(m_view);
    m_view->setModel(m_filter);
    m_view->setItemDelegate(delegate);
    m_view->setHeaderHidden(true);
    m_view->setRootIsDecorated(false);
    m_view->setIndentation(18);
    m_view->setUniformRowHeights(true);
    m_view->setContextMenuPolicy(Qt::CustomContextMenu);

    connect(delegate, &CallDelegate::cancelClicked, this, [this](const QModelIndex &index) {
        m_workbench.cancelCall(m_model->selectionAt(m_filter->mapToSource(index)).id);
    });
    connect(m_view, &QWidget::customContextMenuRequested, this, &CallsPane::showMenu);
    connect(m_view, &QTreeView::activated, this, &CallsPane::activate);
    connect(m_view->selectionModel(), &QItemSelectionModel::selectionChanged, this,
            [this](const QItemSelection &chosen) {
                if (!m_syncing && !chosen.isEmpty())
                    m_workbench.select(m_model->selectionAt(m_filter->mapToSource(chosen.first().topLeft())));
            });
    connect(m_filter, &QAbstractItemModel::rowsInserted, this, [this](const QModelIndex &parent, int first) {
        m_view->expand(first == 0 ? parent : QModelIndex());
        if (const QModelIndex row = m_filter->index(first, 0, parent); m_filter->hasChildren(row))
            m_view->expand(row);
    });

    QScrollBar *bar = m_view->verticalScrollBar();
    connect(bar, &QScrollBar::valueChanged, this,
            [this, bar](int value) { m_followsEnd = value == bar->maximum(); });
    connect(bar, &QScrollBar::rangeChanged, this, [this, bar] {
        if (m_followsEnd && m_workbench.selection().kind == Selection::Kind::None)
            bar->setValue(bar->maximum());
    });
}

void CallsPane::connectWorkbench()
{
    connect(&m_workbench, &Workbench::threadOpened, this, &CallsPane::reload);
    connect(&m_workbench, &Workbench::eventAdded, this, [this](const Event &event) {
        // The thread's status arrives a moment later than its events.
        if (event.is<event::CallStarted>())
            m_model->setLive(true);
        m_model->addNewEvents();
        m_refresh.request();
    });
    connect(&m_workbench, &Workbench::callsChanged, this, [this](const QStringList &keys) {
        // A view whose selected row is filtered away moves its selection; that is no choice of the user's.
        const QScopedValueRollback syncing(m_syncing, true);
        m_model->updateCalls(keys);
    });
    connect(&m_workbench, &Workbench::threadChanged, this, [this] {
        m_model->setLive(m_workbench.isRunning());
        m_refresh.request();
    });
    connect(&m_workbench, &Workbench::selectionChanged, this, &CallsPane::showSelection);
}

void CallsPane::reload()
{
    m_model->reload();
    m_model->setLive(m_workbench.isRunning());
    m_tool->setCurrentIndex(0);
    m_status->setCurrentIndex(0);
    while (m_tool->count() > 1)
        m_tool->removeItem(1);
    m_followsEnd = true;
    expandScripts();
    refresh();
    m_view->scrollToBottom();
}

void CallsPane::applyFilter()
{
    m_filter->setFilter(m_tool->currentData().toString(), CallFilter::Status(m_status->currentIndex()));
    expandScripts();
    showSelection(m_workbench.selection());
    refresh();
}

void CallsPane::expandScripts()
{
    for (const Call &call : m_workbench.timeline().calls()) {
        if (!call.children.isEmpty())
            m_view->expand(m_filter->mapFromSource(m_model->indexOf(Selection::call(call.request.key))));
    }
}

void CallsPane::refresh()
{
    for (const QString &tool : m_model->tools().mid(m_tool->count() - 1))
        m_tool->addItem(revealHidden(tool.left(60)), tool);
    if (m_model->rowCount() == 0)
        m_empty->setText(tr("No calls yet"),
                         tr("Each thing the agent does appears here, with its status and time."));
    else
        m_empty->setText(tr("No call matches"), tr("Choose another tool or status above."));
    m_pages->setCurrentWidget(m_filter->rowCount() == 0 ? static_cast<QWidget *>(m_empty) : m_view);
    m_totals->setShares(sharesOf(m_model->totals()));
    if (m_workbench.isRunning() && newestRunningCall(m_workbench.timeline())) {
        m_view->viewport()->update();
        m_tick.request();
    }
}

void CallsPane::showSelection(const Selection &selection)
{
    const QScopedValueRollback syncing(m_syncing, true);
    const QModelIndex index = m_filter->mapFromSource(m_model->indexOf(selection));
    m_view->selectionModel()->setCurrentIndex(index, QItemSelectionModel::ClearAndSelect);
    m_view->scrollTo(index);
}

void CallsPane::stepToCall(int direction)
{
    const QModelIndex found = m_model->findFrom(
        m_model->indexOf(m_workbench.selection()), direction, [this](const QModelIndex &index) {
            return m_model->callAt(index) && m_filter->mapFromSource(index).isValid();
        });
    if (found.isValid())
        m_workbench.select(m_model->selectionAt(found));
    else
        m_workbench.frame().showMessage(direction > 0 ? tr("There is no later call.")
                                                      : tr("There is no earlier call."));
}

void CallsPane::selectNextFailure()
{
    const auto failed = [this](const QModelIndex &index) { return m_model->isFailure(index); };
    QModelIndex found = m_model->findFrom(m_model->indexOf(m_workbench.selection()), 1, failed);
    if (!found.isValid())
        found = m_model->findFrom({}, 1, failed);
    if (!found.isValid())
        return m_workbench.frame().showMessage(tr("Nothing has failed in this conversation."));
    if (!m_filter->mapFromSource(found).isValid()) {
        m_tool->setCurrentIndex(0);
        m_status->setCurrentIndex(0);
    }
    m_workbench.select(m_model->selectionAt(found));
}

void CallsPane::cancelRunningCall()
{
    const Call *call = m_workbench.timeline().call(m_workbench.selection().id);
    if (!call || call->status() != CallStatus::Running)
        call = newestRunningCall(m_workbench.timeline());
    if (call)
        m_workbench.cancelCall(call->request.key);
}

void CallsPane::activate(const QModelIndex &index)
{
    const Call *call = m_model->callAt(m_filter->mapToSource(index));
    const CallSummary summary = call ? summarizeCall(*call) : CallSummary();
    if (call && call->status() == CallStatus::Waiting && call->interrupt)
        emit m_workbench.requests().showInterrupt(call->interrupt->id);
    else if (call && rootsOfCall(m_workbench.timeline(), call->request.key).differs())
        emit m_workbench.requests().showCallChanges(call->request.key);
    else if (!summary.path.isEmpty())
        emit m_workbench.requests().openFile(summary.path, summary.line);
    else
        m_workbench.frame().showDock("inspector");
}

void CallsPane::showMenu(const QPoint &position)
{
    const Call *call = m_model->callAt(m_filter->mapToSource(m_view->indexAt(position)));
    if (!call)
        return;
    auto *menu = named(new QMenu(this), "callMenu", tr("Call"));
    menu->setAttribute(Qt::WA_DeleteOnClose);
    const auto add = [&](const QString &id, const QString &icon, const QString &text, bool enabled,
                         const auto &run) {
        QAction *action = menu->addAction(Theme::icon(icon), text, this, run);
        action->setObjectName(id);
        action->setEnabled(enabled);
    };
    const QString key = call->request.key;
    const Selection moment = Selection::call(key);
    const CallSummary summary = summarizeCall(*call);
    const bool restorable = !rootAt(m_workbench, moment).isEmpty();
    const bool idle = !m_workbench.isRunning();
    Requests *requests = &m_workbench.requests();

    if (call->status() == CallStatus::Running)
        add("cancelThisCall", "stop", tr("Cancel this call"), true,
            [this, key] { m_workbench.cancelCall(key); });
    add("showCallChanges", "diff", tr("Show changes"), rootsOfCall(m_workbench.timeline(), key).differs(),
        [=] { emit requests->showCallChanges(key); });
    add("showCallOutput", "output", tr("Show output"), call->started.has_value(),
        [=] { emit requests->showOutput(key); });
    add("openCallFile", "file-text", tr("Open file"), !summary.path.isEmpty(),
        [=] { emit requests->openFile(summary.path, summary.line); });
    menu->addSeparator();
    add("undoCall", "undo", tr("Undo this call…"), idle && rootsOfCall(m_workbench.timeline(), key).differs(),
        [=] { emit requests->undo(moment); });
    add("restoreToCall", "restore", tr("Restore files to here…"), restorable && idle,
        [=] { emit requests->restore(moment); });
    add("rewindToCall", "rewind", tr("Rewind to here…"), restorable && idle,
        [=] { emit requests->rewind(moment); });
    add("forkAtCall", "fork", tr("Fork from here…"), restorable, [=] { emit requests->fork(moment); });
    menu->popup(m_view->viewport()->mapToGlobal(position));
}

} // namespace paddock
