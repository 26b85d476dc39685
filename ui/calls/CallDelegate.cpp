#include "ui/calls/CallDelegate.h"

#include "ui/calls/CallModel.h"
#include "ui/calls/ShareBar.h"
#include "ui/theme/CallSummary.h"

#include <QMouseEvent>
#include <QPainter>
#include <QWidget>
#include <cmath>

namespace paddock {
namespace {

constexpr int rowGap = 6;
constexpr int rowIconSize = 14;

// One scale for all rows of all threads: logarithmic, and full at two minutes.
qreal barFraction(qint64 milliseconds)
{
    return std::min(1.0, std::log1p(qreal(milliseconds) / 100) / std::log1p(120'000.0 / 100));
}

// Fills a row from both ends.
class RowPainter {
public:
    RowPainter(QPainter &painter, const QRect &area) : m_painter(painter), m_free(area) {}

    const QRect &free() const { return m_free; }

    void text(const QString &text, const QFont &font, Color color, Qt::Alignment side)
    {
        if (text.isEmpty())
            return;
        const QFontMetrics metrics(font);
        const QString shown = metrics.elidedText(text, Qt::ElideRight, m_free.width());
        m_painter.setFont(font);
        m_painter.setPen(Theme::color(color));
        m_painter.drawText(take(metrics.horizontalAdvance(shown), side),
                           Qt::AlignVCenter | Qt::TextSingleLine | Qt::TextDontClip, shown);
    }

    void icon(const QString &name, Color color, Qt::Alignment side)
    {
        Theme::icon(name, color).paint(&m_painter, take(rowIconSize, side));
    }

    QRect take(int width, Qt::Alignment side)
    {
        const bool left = side == Qt::AlignLeft;
        const QRect taken(left ? m_free.left() : m_free.right() + 1 - width, m_free.top(), width,
                          m_free.height());
        m_free.adjust(left ? width + rowGap : 0, 0, left ? 0 : -width - rowGap, 0);
        return taken;
    }

private:
    QPainter &m_painter;
    QRect m_free;
};

void paintFacts(RowPainter &line, const CallRow &row)
{
    const QFont small = Theme::smallFont();
    if (const qint64 busy = row.times.model + row.times.tool; busy > 0)
        line.text(formatDuration(busy), small, Color::Muted, Qt::AlignRight);
    if (row.troubled || row.undone || row.color == Color::Warning)
        line.text(row.status, small, row.color, Qt::AlignRight);
    if (!row.noSnapshot.isEmpty())
        line.text(QObject::tr("no snapshot"), small, Color::Warning, Qt::AlignRight);
    if (row.addedLines + row.removedLines > 0) {
        line.text("−" + formatCount(row.removedLines), small, Color::Danger, Qt::AlignRight);
        line.text("+" + formatCount(row.addedLines), small, Color::Success, Qt::AlignRight);
    } else if (const qint64 files = row.added + row.changed + row.deleted; files > 0) {
        line.text(countOf(files, "file"), small, Color::Muted, Qt::AlignRight);
    }
}

} // namespace

QRect CallDelegate::cancelButtonIn(const QRect &row)
{
    const int width = QFontMetrics(Theme::smallFont()).horizontalAdvance(tr("Cancel")) + 2 * rowGap;
    return {row.right() - rowGap - width, row.top() + 3, width, row.height() - 8};
}

QSize CallDelegate::sizeHint(const QStyleOptionViewItem &option, const QModelIndex &) const
{
    return {120, option.fontMetrics.height() + 10};
}

void CallDelegate::paint(QPainter *painter, const QStyleOptionViewItem &option,
                         const QModelIndex &index) const
{
    const auto row = index.data(CallModel::RowRole).value<CallRow>();
    painter->save();
    if (option.state & (QStyle::State_Selected | QStyle::State_MouseOver))
        painter->fillRect(option.rect, Theme::color(option.state & QStyle::State_Selected ? Color::Selection
                                                                                          : Color::Hover));
    else if (row.kind == CallRow::Kind::Prompt)
        painter->fillRect(option.rect, Theme::color(Color::Raised));

    RowPainter line(*painter, option.rect.adjusted(rowGap + 2, 0, -rowGap, -2));
    line.icon(row.icon, row.color, Qt::AlignLeft);
    if (row.times.total() > 0) {
        const QRectF bar(line.free().left(), option.rect.bottom() - 3,
                         line.free().width() * barFraction(row.times.total()), 2);
        painter->fillRect(QRectF(bar.topLeft(), QSizeF(line.free().width(), bar.height())),
                          QColor(128, 128, 128, 22));
        painter->setOpacity(0.75);
        paintShares(*painter, bar, sharesOf(row.times));
        painter->setOpacity(1);
    }
    if (row.running) {
        const QRect button = cancelButtonIn(option.rect);
        line.take(button.width(), Qt::AlignRight);
        painter->setRenderHint(QPainter::Antialiasing);
        painter->setPen(Qt::NoPen);
        painter->setBrush(Theme::color(Color::DangerSoft));
        painter->drawRoundedRect(button, 4, 4);
        painter->setPen(Theme::color(Color::Danger));
        painter->setFont(Theme::smallFont());
        painter->drawText(button, Qt::AlignCenter, tr("Cancel"));
    }
    paintFacts(line, row);

    QFont strong = option.font;
    strong.setWeight(QFont::DemiBold);
    const bool quiet = row.kind == CallRow::Kind::Step;
    line.text(row.name, quiet ? option.font : strong, quiet ? Color::Muted : Color::Text, Qt::AlignLeft);
    line.text(row.target, option.font, quiet ? Color::Muted : Color::Text, Qt::AlignLeft);
    painter->restore();
}

bool CallDelegate::editorEvent(QEvent *event, QAbstractItemModel *, const QStyleOptionViewItem &option,
                               const QModelIndex &index)
{
    if (event->type() != QEvent::MouseButtonRelease ||
        !index.data(CallModel::RowRole).value<CallRow>().running)
        return false;
    const auto *click = static_cast<QMouseEvent *>(event);
    if (click->button() != Qt::LeftButton || !cancelButtonIn(option.rect).contains(click->pos()))
        return false;
    emit cancelClicked(index);
    return true;
}

} // namespace paddock
