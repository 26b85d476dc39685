#pragma once

#include <QStringList>

namespace paddock {

// Replaces each character that would break or garble a line with one that pictures it.
QString withControlPictures(QString line);

// Splits at LF and CRLF.
QStringList splitLines(const QString &text);

// Cuts a line into pieces that are quick to lay out. There is always at least one.
QStringList piecesOfLine(const QString &line);

} // namespace paddock
