#pragma once

#include <QString>

namespace paddock {

// The first or last `length` UTF-16 units, or one fewer where that would cut a character in two.
QString headOf(QStringView text, qsizetype length);
QString tailOf(QStringView text, qsizetype length);

} // namespace paddock
