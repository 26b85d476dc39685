#pragma once

#include <QRegularExpression>
#include <QStringList>

namespace paddock {

// Writes invisible, control and direction-changing characters as ‹U+202E›. Tabs and newlines stay.
QString revealHiddenCharacters(const QString &text);
// Matches what revealHiddenCharacters wrote.
const QRegularExpression &revealedCharacterPattern();

// Replaces each character that would break or garble a line with one that pictures it.
QString withControlPictures(QString line);

// Splits at LF and CRLF.
QStringList splitLines(const QString &text);

// Cuts a line into pieces that are quick to lay out. There is always at least one.
QStringList piecesOfLine(const QString &line);

} // namespace paddock
