#pragma once

#include "sandbox/snapshots/TextDiff.h"

#include <QStringList>

namespace paddock {

struct FileDiff {
    QString path;
    QString change;    // added, changed or deleted
    QStringList notes; // what the hunks do not say, such as a new mode
    TextDiff text;
    QList<DiffHunk> exactHunks; // of a snapshot: those of `text`, with the secrets that are blanked there
};

// Lines that it does not understand become notes, so nothing of the input goes unseen.
QList<FileDiff> parseUnifiedDiff(const QByteArray &diff);

} // namespace paddock
