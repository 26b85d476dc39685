#pragma once

#include "core/journal/Events.h"

#include <QWidget>

namespace paddock {

// The images that go with the next prompt, as a row of thumbnails.
class Attachments : public QWidget {
    Q_OBJECT

public:
    static constexpr int maxImages = 10;

    Attachments();

    static bool isImageFile(const QString &path);

    const QList<Image> &images() const { return m_images; }
    bool isPreparing() const { return m_preparing > 0; }
    void setImages(const QList<Image> &images);
    void addImage(const QImage &image);
    void addFile(const QString &path);

signals:
    void changed();
    void refused(const paddock::Error &why);

private:
    void prepare(std::function<Result<Image>()> work);
    void addThumbnail(const Image &image);

    QList<Image> m_images;
    int m_preparing = 0;
};

} // namespace paddock
