#pragma once

#include "base/Result.h"

#include <QByteArray>

namespace paddock {

// Where one of Paddock's own programs is, such as "paddock-guest".
QString programPath(const QString &name);

// Twelve random lower-case hex digits.
QString randomId();

// Milliseconds since 1970.
qint64 now();

// Files on this machine, outside any sandbox. Saving is atomic and makes missing folders.
Result<QByteArray> loadFile(const QString &path);
Result<> saveFile(const QString &path, const QByteArray &bytes);

// Names a process for good: unlike a pid, it is not reused after the process ends or the machine restarts.
QString thisProcessIdentity();
bool isProcessAlive(const QString &identity);

} // namespace paddock
