#pragma once

#include <QString>
#include <QStringConverter>

namespace paddock {

// Text is in UTF-8, unless a byte order mark says otherwise. Nothing is guessed.
QStringConverter::Encoding encodingOf(QByteArrayView head);

struct DecodedText {
    QString text; // without the mark, and with U+FFFD for what is not valid
    bool isValid = true;
};
DecodedText decodeText(QByteArrayView file);
// Of a part of a file, which may end inside a character.
DecodedText decodePart(QByteArrayView bytes, QStringConverter::Encoding encoding);

// The first or last `length` UTF-16 units, or one fewer where that would cut a character in two.
QString headOf(QStringView text, qsizetype length);
QString tailOf(QStringView text, qsizetype length);

} // namespace paddock
