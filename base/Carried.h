#pragma once

#include <QProcessEnvironment>

namespace paddock {

// A file or folder that the relocatable archive brings along (tools/carry.py), such as "rg".
// Empty when Paddock was installed in another way. It needs no QCoreApplication.
QString carriedFile(const QString &name);

// Without a database of file types Qt loads no page and knows no image, and it looks for one only along
// XDG_DATA_DIRS, again and again. On a system that has none, this adds the archive's. Call it before any
// thread starts.
void offerCarriedFileTypes();
// For the programs that Paddock starts: its own environment, without that addition.
QProcessEnvironment hostEnvironment();

} // namespace paddock
