#pragma once

#include <QStringList>

namespace paddock {

// A text as an editor can hold it: without a byte order mark or line ends, and with control pictures.
QStringList editableLines(const QString &text);

// The text that those lines stand for once they are edited. What was not edited stays exactly as it was, and
// a new line ends as most of the others do.
QString withEdits(const QString &original, const QStringList &edited);

} // namespace paddock
