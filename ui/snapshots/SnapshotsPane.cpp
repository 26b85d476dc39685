#include "ui/snapshots/SnapshotsPane.h"

#include "ui/code/PaneColumn.h"
#include "ui/snapshots/SnapshotModel.h"
#include "ui/theme/ElidedLabel.h"
#include "ui/workbench/Workbench.h"

#include <QAction>
#include <QHeaderView>
#include <QScopedValueRollback>
#include <QScrollBar>
#include <QStackedWidget>
#include <QToolButton>
#include <QTreeView>

namespace paddock {

namespace {

QToolButton *buttonFor(QAction *action, const QString &icon, const QString &text)
{
    QToolButton *button = textButton(
        action->objectName() + "Button", icon, text,
        QString("%1 (%2)").arg(action->text(), action->shortcut().toString(QKeySequence::NativeText)));
    button->setEnabled(action->isEnabled());
    QObject::connect(action, &QAction::enabledChanged, button, &QWidget::setEnabled);
    QObject::connect(button, &QToolButton::clicked, action, &QAction::trigger);
    return button;
}

} // namespace

SnapshotsPane::SnapshotsPane(Workbench &workbench, const SnapshotActions &actions)
    : m_workbench(workbench),
      m_model(new SnapshotModel(this)),
      m_view(named(new QTreeView, "snapshotList", "Snapshots")),
      m_stack(new QStackedWidget),
      m_progress(named(new ElidedLabel(Role::Muted), "snapshotProgress", "Progress")),
      m_apply(buttonFor(actions.apply, "merge", "Apply")),
      m_leftOut(buttonFor(actions.leftOut, "info", "Left out"))
{
    QHBoxLayout *tools = toolRow();
    tools->addWidget(buttonFor(actions.undo, "undo", "Undo"));
    tools->addWidget(buttonFor(actions.restore, "restore", "Restore"));
    tools->addWidget(buttonFor(actions.rewind, "rewind", "Rewind"));
    tools->addWidget(buttonFor(actions.fork, "fork", "Fork"));
    tools->addWidget(buttonFor(actions.changes, "diff", "Changes"));
    tools->addWidget(m_apply);
    tools->addWidget(m_progress, 1);
    tools->addWidget(m_leftOut);
    tools->addWidget(buttonFor(actions.take, "tag", "Take snapshot"));
    m_stack->addWidget(
        new EmptyState("snapshot", "No snapshots yet",
                       "One is taken before the first call, and after each call that can change files."));
    m_stack->addWidget(m_view);
    paneColumn(this, tools, m_stack);

    setUpView();
    m_view->addActions({actions.undo, actions.restore, actions.rewind, actions.fork, actions.changes});
    connect(m_view, &QTreeView::activated, actions.changes, &QAction::trigger);
    connect(&workbench, &Workbench::threadOpened, this, &SnapshotsPane::reload);
    connect(&workbench, &Workbench::activityChanged, this, &SnapshotsPane::refreshState);
    connect(&workbench, &Workbench::selectionChanged, this, &SnapshotsPane::showSelection);
    connect(&workbench, &Workbench::eventAdded, this, [this](const Event &event) {
        if (!event.is<event::Snapshot>())
            return;
        const bool atEnd = m_view->verticalScrollBar()->value() == m_view->verticalScrollBar()->maximum();
        m_model->add(event, m_workbench.timeline());
        refreshState();
        if (atEnd && m_view->isVisible())
            m_view->scrollToBottom();
    });
    reload();
}

void SnapshotsPane::setUpView()
{
    setFocusProxy(m_view);
    m_view->setModel(m_model);
    m_view->setRootIsDecorated(false);
    m_view->setUniformRowHeights(true);
    m_view->setAllColumnsShowFocus(true);
    m_view->setHeaderHidden(true);
    m_view->setFrameShape(QFrame::NoFrame);
    padRows(m_view);
    m_view->setContextMenuPolicy(Qt::ActionsContextMenu);
    QHeaderView *header = m_view->header();
    header->setStretchLastSection(false);
    header->setResizeContentsPrecision(50);
    header->setSectionResizeMode(QHeaderView::ResizeToContents);
    header->setSectionResizeMode(SnapshotModel::WhatColumn, QHeaderView::Stretch);
    header->setSectionResizeMode(SnapshotModel::FilesColumn, QHeaderView::Stretch);
    connect(m_view->selectionModel(), &QItemSelectionModel::selectionChanged, this,
            [this](const QItemSelection &chosen) {
                if (m_syncing || chosen.isEmpty())
                    return;
                const event::Snapshot &snapshot = m_model->snapshotAt(chosen.first().top());
                const Call *call = m_workbench.timeline().call(snapshot.key);
                const bool isCallsOwn = call && call->snapshotAfter && call->snapshotAfter->id == snapshot.id;
                m_workbench.select(isCallsOwn ? Selection::call(snapshot.key)
                                              : Selection::snapshot(snapshot.id));
            });
}

void SnapshotsPane::reload()
{
    m_model->reset(m_workbench.events(), m_workbench.timeline());
    m_view->scrollToBottom();
    showSelection();
}

void SnapshotsPane::showSelection()
{
    const Selection &selection = m_workbench.selection();
    const Call *call = m_workbench.timeline().call(selection.id);
    const int row = m_model->rowOf(call && call->snapshotAfter ? call->snapshotAfter->id : selection.id);
    const QScopedValueRollback syncing(m_syncing, true);
    if (row < 0)
        m_view->clearSelection();
    else
        m_view->setCurrentIndex(m_model->index(row, 0));
    refreshState();
}

void SnapshotsPane::refreshState()
{
    const Activity &activity = m_workbench.activity();
    m_progress->setText(activity.kind != Activity::Kind::Snapshot ? QString()
                        : activity.done > 0 ? QString("%1: %L2 files").arg(activity.text).arg(activity.done)
                                            : activity.text);
    const QModelIndexList chosen = m_view->selectionModel()->selectedRows();
    const int row = chosen.isEmpty() ? m_model->rowCount() - 1 : chosen.first().row();
    const qint64 leftOut = row < 0 ? 0 : m_model->snapshotAt(row).leftOut;
    m_leftOut->setText(QString("%L1 left out").arg(leftOut));
    m_leftOut->setVisible(leftOut > 0);
    m_apply->setVisible(!m_workbench.currentThread().settings.origin.isEmpty());
    m_stack->setCurrentIndex(m_model->rowCount() > 0 ? 1 : 0);
}

} // namespace paddock
