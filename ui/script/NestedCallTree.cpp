#include "ui/script/NestedCallTree.h"

#include "ui/theme/CallSummary.h"
#include "ui/theme/Widgets.h"
#include "ui/workbench/Workbench.h"

#include <QHeaderView>
#include <QScopedValueRollback>

namespace paddock {

namespace {

enum NestedColumn { CallColumn, StatusColumn, NestedColumnCount };
constexpr int callKeyRole = Qt::UserRole;
constexpr int settledRole = Qt::UserRole + 1;

} // namespace

NestedCallTree::NestedCallTree(Workbench &workbench) : m_workbench(workbench)
{
    named(this, "scriptCalls", "Calls of the script");
    setColumnCount(NestedColumnCount);
    setHeaderHidden(true);
    setUniformRowHeights(true);
    header()->setStretchLastSection(false);
    header()->setSectionResizeMode(CallColumn, QHeaderView::Stretch);
    header()->setSectionResizeMode(StatusColumn, QHeaderView::ResizeToContents);
    header()->setResizeContentsPrecision(0);

    connect(this, &QTreeWidget::currentItemChanged, this, [this](const QTreeWidgetItem *item) {
        if (item && !m_updating)
            m_workbench.select(Selection::call(item->data(CallColumn, callKeyRole).toString()));
    });
    connect(&workbench, &Workbench::threadOpened, this, [this] { m_script.clear(); });
}

void NestedCallTree::showScript(const Call &script)
{
    const QScopedValueRollback updating(m_updating, true);
    if (std::exchange(m_script, script.request.key) != script.request.key) {
        m_items.clear();
        clear();
    }
    showCall(script, invisibleRootItem());
    setCurrentItem(m_items.value(m_workbench.selection().id));
}

void NestedCallTree::showCall(const Call &call, QTreeWidgetItem *parent)
{
    QTreeWidgetItem *item = m_items.value(call.request.key);
    if (!item) {
        item = m_items[call.request.key] = new QTreeWidgetItem(parent);
        item->setData(CallColumn, callKeyRole, call.request.key);
        item->setTextAlignment(StatusColumn, Qt::AlignRight | Qt::AlignVCenter);
        item->setExpanded(true);
    }
    if (!item->data(CallColumn, settledRole).toBool()) {
        const CallSummary summary = summarizeCall(call);
        const StatusLook look = statusLook(call);
        const bool isTimed =
            call.status() == CallStatus::Done && call.started && look.color == Color::Success;
        const QString text = summary.verb + ' ' + (summary.label.isEmpty() ? summary.target : summary.label);
        item->setText(CallColumn, text);
        item->setToolTip(CallColumn, plainToolTip(text));
        item->setIcon(CallColumn, Theme::icon(look.icon, look.color));
        item->setText(StatusColumn, isTimed ? formatDuration(call.finishedAt - call.startedAt) : look.word);
        item->setData(CallColumn, settledRole, call.result.has_value());
    }
    for (const QString &key : call.children)
        showCall(*m_workbench.timeline().call(key), item);
}

} // namespace paddock
