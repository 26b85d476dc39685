#include "sandbox/base/Text.h"

namespace paddock {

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
