#pragma once

#include "core/journal/Events.h"

#include <QBuffer>
#include <QImage>

namespace paddock {

// Scaled down, if need be, so that no edge is longer.
inline QImage fittedPicture(const QImage &picture, int edge)
{
    if (std::max(picture.width(), picture.height()) <= edge)
        return picture;
    return picture.scaled(edge, edge, Qt::KeepAspectRatio, Qt::SmoothTransformation);
}

inline Image encodePicture(const QImage &picture, const char *format)
{
    Image image{QString("image/") + format};
    QBuffer buffer(&image.bytes);
    picture.save(&buffer, format);
    return image;
}

} // namespace paddock
