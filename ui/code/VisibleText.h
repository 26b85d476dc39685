#pragma once

#include <QStringList>

namespace paddock {

// What a view shows, row by row. No text holds a line break.
struct TextRows {
    QStringList texts;
    QList<int> continuations; // sorted: the rows that go on from the one before, which is how they are copied
};

// Replaces each character that would break or garble a line with one that pictures it.
QString withControlPictures(QString line);

// Splits at LF and CRLF.
QStringList splitLines(const QString &text);

// Cuts a line into pieces that are quick to lay out. There is always at least one.
QStringList piecesOfLine(const QString &line);

} // namespace paddock
