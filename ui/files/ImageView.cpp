#include "ui/files/ImageView.h"

#include "ui/theme/Theme.h"

#include <QPainter>

namespace paddock {

void ImageView::setImage(const QImage &image)
{
    m_work.restart();
    m_image = m_fitted = image;
    m_fitting = image.size();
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
    painter.drawImage(area, m_fitted);

    const QSize pixels = (area.size() * devicePixelRatio()).boundedTo(m_image.size());
    if (pixels.isEmpty() || std::exchange(m_fitting, pixels) == pixels)
        return;
    m_work.restart();
    m_work.then(onWorker([image = m_image, pixels] {
                    return image.scaled(pixels, Qt::IgnoreAspectRatio, Qt::SmoothTransformation);
                }),
                [this](const QImage &fitted) {
                    m_fitted = fitted;
                    update();
                });
}

} // namespace paddock
