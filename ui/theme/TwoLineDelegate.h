#pragma once

#include <QStyledItemDelegate>

namespace paddock {

// An icon and a title, with an optional quiet line below and a quiet word at the right.
class TwoLineDelegate : public QStyledItemDelegate {
public:
    enum DataRole { SubtitleRole = Qt::UserRole + 100, TrailingRole, StrongRole };

    using QStyledItemDelegate::QStyledItemDelegate;

    void paint(QPainter *painter, const QStyleOptionViewItem &option,
               const QModelIndex &index) const override;
    QSize sizeHint(const QStyleOptionViewItem &option, const QModelIndex &index) const override;
};

} // namespace paddock
