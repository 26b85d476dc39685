#include "ui/script/DataView.h"

#include "ui/script/JsonTreeModel.h"
#include "ui/theme/Widgets.h"
#include "ui/workbench/Workbench.h"

#include <QAction>
#include <QBoxLayout>
#include <QClipboard>
#include <QGuiApplication>
#include <QLabel>
#include <QToolButton>
#include <QTreeView>

namespace paddock {

namespace {

// The events that hold the versions, by the event at which each was committed: its script's result.
QMap<qint64, qint64> dataVersions(const Workbench &workbench)
{
    QMap<qint64, qint64> versions;
    for (const Event &event : workbench.events()) {
        if (!event.is<event::ScriptData>())
            continue;
        const Call *script = workbench.timeline().call(event.data["key"].toString());
        if (script && script->result && script->result->ok)
            versions[script->resultEvent] = event.id;
    }
    return versions;
}

} // namespace

DataView::DataView(Workbench &workbench)
    : m_workbench(workbench),
      m_version(named(plainLabel({}, Role::Muted), "scriptDataVersion", "Version of data")),
      m_model(new JsonTreeModel(this)),
      m_tree(named(new QTreeView, "scriptData", "Script data"))
{
    m_tree->setModel(m_model);
    m_tree->setUniformRowHeights(true);
    m_tree->setColumnWidth(JsonTreeModel::Key, 130);
    m_version->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);

    auto *copy = new QAction("Copy value", m_tree);
    copy->setShortcut(QKeySequence::Copy);
    copy->setShortcutContext(Qt::WidgetShortcut);
    m_tree->addAction(copy);
    m_tree->setContextMenuPolicy(Qt::ActionsContextMenu);
    connect(copy, &QAction::triggered, this, &DataView::copyCurrent);
    QToolButton *copyButton = iconButton("copyScriptData", "copy", "Copy the selected value, or all of data");
    connect(copyButton, &QToolButton::clicked, this, &DataView::copyCurrent);

    QHBoxLayout *row = toolRow();
    row->addWidget(m_version, 1);
    row->addWidget(copyButton);
    auto *layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addWidget(m_tree);
    layout->addLayout(row);
}

void DataView::showAt(qint64 event)
{
    const QMap<qint64, qint64> versions = dataVersions(m_workbench);
    const auto after = versions.upperBound(event);
    const auto number = std::distance(versions.begin(), after);
    m_version->setText(number == 0 ? QString("No script has stored anything yet")
                                   : QString("Version %1 of %2").arg(number).arg(versions.size()));

    const qint64 wanted = number == 0 ? 0 : *std::prev(after);
    if (std::exchange(m_shownEvent, wanted) == wanted)
        return;
    m_model->setObject({});
    if (wanted != 0)
        m_workbench.fetchEvent(wanted, this, [this](const Event &whole) {
            if (whole.id == m_shownEvent)
                m_model->setObject(whole.as<event::ScriptData>().value);
        });
}

void DataView::copyCurrent()
{
    const QJsonValue value = m_model->valueAt(m_tree->selectionModel()->selectedRows().value(0));
    QGuiApplication::clipboard()->setText(value.toString(QString::fromUtf8(indentedJsonText(value))));
    m_workbench.frame().showMessage("Copied.");
}

} // namespace paddock
