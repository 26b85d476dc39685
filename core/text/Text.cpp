#include "core/text/Text.h"

#include <QStringDecoder>

namespace paddock {

QStringConverter::Encoding encodingOf(QByteArrayView head)
{
    return QStringConverter::encodingForData(head).value_or(QStringConverter::Utf8);
}

DecodedText decodeText(QByteArrayView file)
{
    QStringDecoder decoder(encodingOf(file), QStringConverter::Flag::Stateless);
    const QString text = decoder(file);
    return {text, !decoder.hasError()};
}

DecodedText decodePart(QByteArrayView bytes, QStringConverter::Encoding encoding)
{
    QStringDecoder decoder(encoding);
    const QString text = decoder(bytes);
    return {text, !decoder.hasError()};
}

QString headOf(QStringView text, qsizetype length)
{
    const bool splits = length > 0 && length < text.size() && text[length].isLowSurrogate();
    return text.left(splits ? length - 1 : length).toString();
}

QString tailOf(QStringView text, qsizetype length)
{
    const bool splits = length > 0 && length < text.size() && text[text.size() - length].isLowSurrogate();
    return text.right(splits ? length - 1 : length).toString();
}

} // namespace paddock
