#include "ui/theme/TwoLineDelegate.h"

#include "ui/theme/Theme.h"

#include <QPainter>

namespace paddock {

void TwoLineDelegate::paint(QPainter *painter, const QStyleOptionViewItem &option,
                            const QModelIndex &index) const
{
    constexpr int iconEdge = 16;
    painter->save();
    if (option.state & (QStyle::State_Selected | QStyle::State_MouseOver))
        painter->fillRect(option.rect, Theme::color(option.state & QStyle::State_Selected ? Color::Selection
                                                                                          : Color::Hover));
    QRect line = option.rect.adjusted(7, 5, -8, 0);
    line.setHeight(option.fontMetrics.height());
    index.data(Qt::DecorationRole)
        .value<QIcon>()
        .paint(painter, QRect(line.left(), line.center().y() - iconEdge / 2 + 1, iconEdge, iconEdge));
    line.setLeft(line.left() + iconEdge + 7);

    const auto write = [painter](const QRect &place, const QString &text, Qt::Alignment side) {
        const QString shown = painter->fontMetrics().elidedText(text, Qt::ElideRight, place.width());
        painter->drawText(place, static_cast<int>(side | Qt::AlignVCenter) | Qt::TextSingleLine, shown);
        return shown.isEmpty() ? 0 : painter->fontMetrics().horizontalAdvance(shown) + 8;
    };
    const QString subtitle = index.data(SubtitleRole).toString();
    const QRect lastLine = line.translated(0, subtitle.isEmpty() ? 0 : line.height() + 1);
    painter->setFont(Theme::smallFont());
    painter->setPen(Theme::color(Color::Muted));
    const int taken = write(lastLine, index.data(TrailingRole).toString(), Qt::AlignRight);
    write(lastLine.adjusted(0, 0, -taken, 0), subtitle, Qt::AlignLeft);
    QFont font = option.font;
    font.setBold(index.data(StrongRole).toBool());
    painter->setFont(font);
    painter->setPen(Theme::color(index.flags() & Qt::ItemIsSelectable ? Color::Text : Color::Muted));
    write(line.adjusted(0, 0, subtitle.isEmpty() ? -taken : 0, 0), index.data().toString(), Qt::AlignLeft);
    painter->restore();
}

QSize TwoLineDelegate::sizeHint(const QStyleOptionViewItem &option, const QModelIndex &index) const
{
    const int lines = index.data(SubtitleRole).toString().isEmpty() ? 1 : 2;
    return {80, lines * option.fontMetrics.height() + 11};
}

} // namespace paddock
