#pragma once

#include <QImage>
#include <QStringConverter>

namespace paddock {

enum class FileKind { Text, Image, Binary };

// What a file's first bytes say of it.
struct FileFormat {
    FileKind kind = FileKind::Text;
    QStringConverter::Encoding encoding = QStringConverter::Utf8;
    QByteArray imageFormat;

    static FileFormat of(const QByteArray &head);
    qint64 pageBytes() const; // how much of such a file is shown at a time
};

struct FileContent {
    QString text; // of a binary file, a hex dump
    QImage image;
    QString remark; // such as "UTF-16" or "640 × 480"
    int lineEnds = 0;
};

// This blocks: run it on a worker. An image that cannot be decoded is shown as binary.
FileContent decodeFile(const FileFormat &format, const QByteArray &bytes, qint64 offset);

} // namespace paddock
