#pragma once

#include <QString>

namespace paddock {

// A file or folder that the relocatable archive brings along (tools/carry.py), such as "rg".
// Empty when Paddock was installed in another way. It needs no QCoreApplication.
QString carriedFile(const QString &name);

} // namespace paddock
