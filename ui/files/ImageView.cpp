#include "ui/files/ImageView.h"

#include "ui/theme/Theme.h"

#include <QPainter>

namespace paddock {

void ImageView::setImage(const QImage &image)
{
    m_image = image;
    update();
}

void ImageView::paintEvent(QPaintEvent *)
{
    constexpr int margin = 12;
    constexpr int square = 8;
    const QSize room = size().shrunkBy({margin, margin, margin, margin}).boundedTo(m_image.size());
    QRect area({}, m_image.size().scaled(room, Qt::KeepAspectRatio));
    area.moveCenter(rect().center());

    QImage chequers(2, 2, QImage::Format_RGB32);
    chequers.fill(Theme::color(Color::Base));
    chequers.setPixelColor(0, 0, Theme::color(Color::Border));
    chequers.setPixelColor(1, 1, Theme::color(Color::Border));
    QPainter painter(this);
    painter.fillRect(area, chequers.scaled(2 * square, 2 * square));
    painter.setRenderHint(QPainter::SmoothPixmapTransform);
    painter.drawImage(area, m_image);
}

} // namespace paddock
