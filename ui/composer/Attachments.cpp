#include "ui/composer/Attachments.h"

#include "base/Async.h"
#include "ui/theme/Pictures.h"
#include "ui/theme/Widgets.h"

#include <QBoxLayout>
#include <QImageReader>
#include <QMimeDatabase>
#include <QToolButton>

namespace paddock {

namespace {

// Within what all three protocols accept.
constexpr int longestImageEdge = 2000;
constexpr qsizetype maxImageBytes = 3'500'000;

Result<Image> imageForModel(const QImage &picture)
{
    if (picture.isNull())
        return fail("The image cannot be read. Save it as PNG or JPEG, and attach that file.");
    const QImage fitted = fittedPicture(picture, longestImageEdge);
    const Image lossless = encodePicture(fitted, "png");
    return lossless.bytes.size() <= maxImageBytes ? lossless : encodePicture(fitted, "jpeg");
}

Result<Image> imageFromFile(const QString &path)
{
    QImageReader reader(path);
    reader.setAutoTransform(true);
    reader.setDecideFormatFromContent(true);
    const QImage picture = reader.read();
    if (picture.isNull())
        return fail(
            QString("%1 cannot be attached: %2. Use a PNG or JPEG file.").arg(path, reader.errorString()));
    return imageForModel(picture);
}

} // namespace

Attachments::Attachments()
{
    setObjectName("attachments");
    auto *row = new QHBoxLayout(this);
    row->setContentsMargins(2, 2, 2, 0);
    row->setSpacing(2);
    row->setAlignment(Qt::AlignLeft);
    hide();
}

bool Attachments::isImageFile(const QString &path)
{
    const QString type = QMimeDatabase().mimeTypeForFile(path, QMimeDatabase::MatchExtension).name();
    return type.startsWith("image/") && !type.contains("svg");
}

void Attachments::setImages(const QList<Image> &images)
{
    m_images = images;
    while (const QLayoutItem *item = layout()->takeAt(0)) {
        item->widget()->hide();
        item->widget()->deleteLater();
        delete item;
    }
    for (const Image &image : std::as_const(m_images))
        addThumbnail(image);
    setVisible(!m_images.isEmpty());
    emit changed();
}

void Attachments::addImage(const QImage &image)
{
    prepare([image] { return imageForModel(image); });
}

void Attachments::addFile(const QString &path)
{
    prepare([path] { return imageFromFile(path); });
}

void Attachments::prepare(std::function<Result<Image>()> work)
{
    if (m_images.size() + m_preparing >= maxImages) {
        emit refused(
            {QString("A prompt takes at most %1 images. Send the rest with the next.").arg(maxImages)});
        return;
    }
    ++m_preparing;
    emit changed();
    QCoro::connect(onWorker(std::move(work)), this, [this](const Result<Image> &image) {
        --m_preparing;
        setImages(image ? m_images + QList{*image} : m_images);
        if (!image)
            emit refused(image.error());
    });
}

void Attachments::addThumbnail(const Image &image)
{
    constexpr int edge = 44;
    const int index = layout()->count();
    QToolButton *button = textButton("attachment", "image", "×", QString("Remove image %1").arg(index + 1));
    button->setIconSize({edge, edge});
    button->setProperty("thumbnail", true);
    connect(button, &QToolButton::clicked, this, [this, index] {
        QList<Image> rest = m_images;
        rest.removeAt(index);
        setImages(rest);
    });
    layout()->addWidget(button);
    QCoro::connect(onWorker([image] { return fittedPicture(QImage::fromData(image.bytes), 2 * edge); }),
                   button, [button](const QImage &small) { button->setIcon(QPixmap::fromImage(small)); });
}

} // namespace paddock
