#include "ui/changes/ChangeListModel.h"

#include "ui/theme/CallSummary.h"
#include "ui/theme/Widgets.h"

#include <QPainter>

namespace paddock {
namespace {

constexpr int markPadding = 6;

} // namespace

ChangeMark markOf(SnapshotChange::Kind kind)
{
    static const QList<ChangeMark> marks{{"A", Color::Success}, {"M", Color::Warning}, {"D", Color::Danger}};
    return marks.at(int(kind));
}

void MarkDelegate::initStyleOption(QStyleOptionViewItem *option, const QModelIndex &index) const
{
    QStyledItemDelegate::initStyleOption(option, index);
    const QString mark = index.data(MarkTextRole).toString();
    if (mark.isEmpty() || option->rect.isEmpty())
        return;
    const bool hasIcon = !option->icon.isNull() || option->features & QStyleOptionViewItem::HasCheckIndicator;
    const int icon = hasIcon ? option->decorationSize.width() + markPadding : 0;
    const int room =
        option->rect.width() - icon - option->fontMetrics.horizontalAdvance(mark) - 4 * markPadding;
    option->text = option->fontMetrics.elidedText(option->text, option->textElideMode, room);
}

void MarkDelegate::paint(QPainter *painter, const QStyleOptionViewItem &option,
                         const QModelIndex &index) const
{
    QStyledItemDelegate::paint(painter, option, index);
    painter->save();
    painter->setFont(Theme::smallFont());
    painter->setPen(index.data(MarkColorRole).value<QColor>());
    painter->drawText(option.rect.adjusted(0, 0, -markPadding, 0), Qt::AlignRight | Qt::AlignVCenter,
                      index.data(MarkTextRole).toString());
    painter->restore();
}

void ChangeListModel::setChanges(const QList<SnapshotChange> &changes)
{
    const int shorter = int(std::min(changes.size(), m_changes.size()));
    int head = 0;
    while (head < shorter && changes[head].path == m_changes.at(head).path)
        ++head;
    int tail = 0;
    while (head + tail < shorter && changes.rbegin()[tail].path == m_changes.crbegin()[tail].path)
        ++tail;

    if (const int gone = rowCount() - head - tail; gone > 0) {
        beginRemoveRows({}, head, head + gone - 1);
        m_changes.remove(head, gone);
        endRemoveRows();
    }
    const int fresh = int(changes.size()) - head - tail;
    if (fresh > 0)
        beginInsertRows({}, head, head + fresh - 1);
    m_changes = changes;
    if (fresh > 0)
        endInsertRows();
    if (head + tail > 0)
        emit dataChanged(index(0), index(rowCount() - 1));
}

void ChangeListModel::setTicked(const QSet<QString> &paths)
{
    m_ticked = paths;
    if (rowCount() > 0)
        emit dataChanged(index(0), index(rowCount() - 1));
}

Qt::ItemFlags ChangeListModel::flags(const QModelIndex &index) const
{
    return QAbstractListModel::flags(index) |
           (m_ticked && index.isValid() ? Qt::ItemIsUserCheckable : Qt::NoItemFlags);
}

bool ChangeListModel::setData(const QModelIndex &index, const QVariant &value, int role)
{
    if (role != Qt::CheckStateRole || !m_ticked)
        return false;
    const QString path = m_changes[index.row()].path;
    const bool ticked = value.toInt() == Qt::Checked;
    setTicked(ticked ? *m_ticked + QSet{path} : *m_ticked - QSet{path});
    emit tickChanged(path, ticked);
    return true;
}

int ChangeListModel::rowCount(const QModelIndex &parent) const
{
    return parent.isValid() ? 0 : int(m_changes.size());
}

QVariant ChangeListModel::data(const QModelIndex &index, int role) const
{
    if (!index.isValid())
        return {};
    const SnapshotChange &change = m_changes[index.row()];
    switch (role) {
    case Qt::DisplayRole:
        return revealHidden(change.path);
    case Qt::AccessibleTextRole:
        return change.path + ", " + nameOf(change.kind);
    case Qt::ToolTipRole:
        return plainToolTip(change.path + ", " + nameOf(change.kind));
    case Qt::CheckStateRole:
        return !m_ticked ? QVariant() : m_ticked->contains(change.path) ? Qt::Checked : Qt::Unchecked;
    case MarkTextRole:
        return markOf(change.kind).letter;
    case MarkColorRole:
        return Theme::color(markOf(change.kind).color);
    default:
        return {};
    }
}

} // namespace paddock
