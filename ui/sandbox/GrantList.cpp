#include "ui/sandbox/GrantList.h"

#include "ui/theme/ElidedLabel.h"
#include "ui/theme/Widgets.h"

#include <QBoxLayout>
#include <QPushButton>

namespace paddock {

GrantList::GrantList(const QString &objectName, const QString &title, const QString &hint)
    : m_rowLayout(new QVBoxLayout), m_empty(wrappedLabel({}, Role::Muted)), m_footer(new QHBoxLayout)
{
    named(this, objectName, title);
    setRole(this, Role::Card);
    auto *column = new QVBoxLayout(this);
    column->setContentsMargins(14, 12, 14, 12);
    column->addWidget(plainLabel(title, Role::Heading));
    column->addWidget(wrappedLabel(hint, Role::Muted));
    column->addLayout(m_rowLayout);
    column->addWidget(m_empty);
    column->addLayout(m_footer);
}

void GrantList::setRows(const QList<GrantRow> &rows, const QString &whenEmpty)
{
    m_empty->setText(whenEmpty);
    m_empty->setVisible(rows.isEmpty());
    const bool looksTheSame =
        std::ranges::equal(rows, m_rows, [](const GrantRow &one, const GrantRow &other) {
            return one.name == other.name && one.detail == other.detail && one.granted == other.granted;
        });
    m_rows = rows;
    if (looksTheSame)
        return;
    while (const std::unique_ptr<QLayoutItem> item{m_rowLayout->takeAt(0)}) {
        item->widget()->hide();
        item->widget()->deleteLater();
    }
    for (qsizetype index = 0; index < rows.size(); ++index)
        m_rowLayout->addWidget(makeRow(index));
}

QWidget *GrantList::makeRow(qsizetype index)
{
    const GrantRow &row = m_rows[index];
    auto *widget = new QWidget;
    auto *line = new QHBoxLayout(widget);
    line->setContentsMargins({});
    auto *name = new ElidedLabel(Role::Normal, Qt::ElideMiddle);
    name->setText(row.name);
    line->addWidget(row.granted ? new IconLabel("check", Color::Success) : new IconLabel("lock"));
    line->addWidget(name, 1);
    line->addWidget(plainLabel(row.detail, Role::Muted));
    if (row.toggle) {
        const QString verb = row.granted ? row.revoking : "Grant";
        QPushButton *button =
            named(pushButton({}, verb), verb.toLower() + ':' + row.name, verb + ' ' + row.name);
        connect(button, &QPushButton::clicked, this, [this, index] { m_rows.value(index).toggle(); });
        line->addWidget(button);
    }
    return widget;
}

} // namespace paddock
