#include "ui/calls/ShareBar.h"

#include "ui/theme/CallSummary.h"

#include <QPainter>

namespace paddock {
namespace {

constexpr int shareBarHeight = 5;
constexpr int legendDotWidth = 11;
constexpr int legendGap = 10;

} // namespace

QList<Share> sharesOf(const Times &times)
{
    QList<Share> shares{{QObject::tr("Model"), times.model, Color::Model},
                        {QObject::tr("Waiting"), times.waiting, Color::Warning},
                        {QObject::tr("Tools"), times.tool, Color::Success}};
    shares.removeIf([](const Share &share) { return share.amount <= 0; });
    for (Share &share : shares)
        share.label += ' ' + formatDuration(share.amount);
    return shares;
}

void paintShares(QPainter &painter, const QRectF &area, const QList<Share> &shares)
{
    constexpr qreal least = 2; // so that a small share can still be seen
    qreal total = 0;
    for (const Share &share : shares)
        total += qreal(share.amount);
    qreal left = area.left();
    for (const Share &share : shares) {
        const qreal spare = std::max(0.0, area.width() - least * qreal(shares.size()));
        const qreal width = least + spare * qreal(share.amount) / std::max(1.0, total);
        painter.fillRect(QRectF(left, area.top(), width, area.height()), Theme::color(share.color));
        left += width;
    }
}

ShareBar::ShareBar()
{
    setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Minimum);
    hide();
}

void ShareBar::setShares(const QList<Share> &shares)
{
    m_shares = shares;
    QStringList labels;
    for (const Share &share : shares)
        labels.append(share.label);
    setAccessibleDescription(labels.join(", "));
    setHidden(shares.isEmpty());
    if (heightForWidth(width()) != height())
        updateGeometry();
    update();
}

QList<QRect> ShareBar::legendPlaces(int width) const
{
    const QFontMetrics metrics(Theme::smallFont());
    const QMargins margins = contentsMargins();
    QList<QRect> places;
    QPoint corner(margins.left(), margins.top() + shareBarHeight + 3);
    for (const Share &share : m_shares) {
        const QSize size(legendDotWidth + metrics.horizontalAdvance(share.label) + 1, metrics.height() + 2);
        if (!places.isEmpty() && corner.x() + size.width() > width - margins.right())
            corner = {margins.left(), corner.y() + size.height()};
        places.append({corner, size});
        corner.rx() += size.width() + legendGap;
    }
    return places;
}

int ShareBar::heightForWidth(int width) const
{
    return m_shares.isEmpty() ? 0 : legendPlaces(width).last().bottom() + contentsMargins().bottom();
}

void ShareBar::paintEvent(QPaintEvent *)
{
    QPainter painter(this);
    paintShares(painter, QRectF(contentsRect().topLeft(), QSizeF(contentsRect().width(), shareBarHeight)),
                m_shares);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setFont(Theme::smallFont());
    const QList<QRect> places = legendPlaces(width());
    for (qsizetype index = 0; index < places.size(); ++index) {
        const QRectF place = places[index];
        painter.setPen(Qt::NoPen);
        painter.setBrush(Theme::color(m_shares[index].color));
        painter.drawEllipse(QPointF(place.left() + 3.5, place.center().y()), 3.5, 3.5);
        painter.setPen(Theme::color(Color::Muted));
        painter.drawText(place.adjusted(legendDotWidth, 0, 0, 0), Qt::AlignVCenter, m_shares[index].label);
    }
}

} // namespace paddock
