#include "ui/files/FileContent.h"

#include "core/text/Text.h"

#include <QBuffer>
#include <QImageReader>

namespace paddock {
namespace {

constexpr qint64 sniffedBytes = 8 << 10;
constexpr qint64 binaryPageBytes = 64 << 10;
constexpr int longestImageSide = 4096;

QString hexDump(const QByteArray &bytes, qint64 offset)
{
    constexpr int perRow = 16;
    QByteArrayList rows;
    for (qsizetype start = 0; start < bytes.size(); start += perRow) {
        QByteArray row = bytes.mid(start, perRow);
        const QByteArray hex = row.toHex(' ').leftJustified(3 * perRow);
        std::ranges::replace_if(row, [](unsigned char byte) { return byte < ' ' || byte > '~'; }, '.');
        rows.append(QByteArray::number(offset + start, 16).rightJustified(8, '0') + "  " + hex + ' ' + row);
    }
    return QString::fromLatin1(rows.join('\n'));
}

FileContent decodeImage(const QByteArray &format, QByteArray bytes)
{
    QBuffer buffer(&bytes);
    QImageReader reader(&buffer, format);
    reader.setAutoTransform(true);
    const QImage image = reader.read();
    if (image.isNull())
        return {.text = hexDump(bytes.left(binaryPageBytes), 0),
                .remark = QObject::tr("damaged or too large to draw")};
    const bool huge = std::max(image.width(), image.height()) > longestImageSide;
    return {.image = huge ? image.scaled(longestImageSide, longestImageSide, Qt::KeepAspectRatio,
                                         Qt::SmoothTransformation)
                          : image,
            .remark = QString("%1 × %2").arg(image.width()).arg(image.height())};
}

} // namespace

FileFormat FileFormat::of(const QByteArray &head)
{
    if (const auto encoding = encodingOf(head); encoding != QStringConverter::Utf8)
        return {.encoding = encoding};
    QByteArray start = head.left(sniffedBytes);
    if (!start.contains('\0'))
        return {};
    // Not SVG, whose renderer would load the files that it names.
    static const QByteArrayList drawn{"png", "jpeg", "gif", "bmp", "webp", "ico"};
    QBuffer buffer(&start);
    buffer.open(QIODevice::ReadOnly);
    const QByteArray format = QImageReader::imageFormat(&buffer);
    return {.kind = drawn.contains(format) ? FileKind::Image : FileKind::Binary, .imageFormat = format};
}

qint64 FileFormat::pageBytes() const
{
    return kind == FileKind::Image ? 48 << 20 : kind == FileKind::Text ? 2 << 20 : binaryPageBytes;
}

FileContent decodeFile(const FileFormat &format, const QByteArray &bytes, qint64 offset)
{
    if (format.kind == FileKind::Image)
        return decodeImage(format.imageFormat, bytes);
    if (format.kind == FileKind::Binary)
        return {.text = hexDump(bytes, offset), .remark = QObject::tr("binary")};
    const bool utf8 = format.encoding == QStringConverter::Utf8;
    const auto [text, isValid] = decodePart(bytes, format.encoding);
    return {.text = text,
            .remark = !isValid && offset == 0 ? QObject::tr("not UTF-8")
                      : utf8                  ? ""
                                              : QStringConverter::nameForEncoding(format.encoding),
            .lineEnds = int(text.count('\n'))};
}

} // namespace paddock
