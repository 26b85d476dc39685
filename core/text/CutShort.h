#pragma once

#include "core/text/Text.h"

namespace paddock {

// The beginning of a long result, with the count left out.
inline QString cutShort(const QString &text, qsizetype length)
{
    if (text.size() <= length)
        return text;
    const QString head = headOf(text, length);
    return head + QString("\n[%1 more characters were left out]").arg(text.size() - head.size());
}

} // namespace paddock
