#pragma once

#include "ui/calls/Times.h"
#include "ui/theme/Theme.h"

#include <QWidget>

namespace paddock {

struct Share {
    QString label;
    qint64 amount = 0;
    Color color = Color::Accent;
};

QList<Share> sharesOf(const Times &times); // without the empty ones
void paintShares(QPainter &painter, const QRectF &area, const QList<Share> &shares);

// A bar cut into shares, over a legend that wraps.
class ShareBar : public QWidget {
public:
    ShareBar();

    void setShares(const QList<Share> &shares); // it hides without any

    bool hasHeightForWidth() const override { return true; }
    int heightForWidth(int width) const override;

protected:
    void paintEvent(QPaintEvent *event) override;

private:
    QList<QRect> legendPlaces(int width) const;

    QList<Share> m_shares;
};

} // namespace paddock
