#include "ui/settings/RowList.h"

#include "ui/theme/CallSummary.h"
#include "ui/theme/ElidedLabel.h"

#include <QBoxLayout>
#include <QToolButton>

namespace paddock {

namespace {

QWidget *widgetForRow(const SettingRow &row)
{
    auto *widget = new QWidget;
    auto *line = new QHBoxLayout(widget);
    line->setContentsMargins(0, 1, 0, 1);
    auto *name = new ElidedLabel(Role::Normal, Qt::ElideMiddle);
    name->setText(revealHidden(row.name));
    auto *detail = new ElidedLabel(Role::Muted);
    detail->setText(revealHidden(row.detail.simplified()));
    detail->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    line->addWidget(name);
    line->addSpacing(6);
    line->addWidget(detail, 1);
    for (const RowAction &action : row.actions) {
        QToolButton *button = iconButton(action.verb.toLower() + ':' + row.name, action.icon, action.verb);
        button->setAccessibleName(action.verb + ' ' + row.name);
        QObject::connect(button, &QToolButton::clicked, widget, action.run);
        line->addWidget(button);
    }
    return widget;
}

} // namespace

RowList::RowList()
{
    setRole(this, Role::Card);
    auto *column = new QVBoxLayout(this);
    column->setContentsMargins(10, 4, 4, 4);
    column->setSpacing(0);
    hide();
}

void RowList::setRows(const QList<SettingRow> &rows)
{
    for (QWidget *old : findChildren<QWidget *>(Qt::FindDirectChildrenOnly)) {
        old->hide();
        old->deleteLater(); // its button may be what called this
    }
    for (const SettingRow &row : rows)
        layout()->addWidget(widgetForRow(row));
    setHidden(rows.isEmpty());
}

} // namespace paddock
