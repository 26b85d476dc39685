#pragma once

#include "base/Result.h"

#include <QStringList>

// The patches that GPT models write: sections between "*** Begin Patch" and "*** End Patch", without line
// numbers.
namespace paddock::patch {

struct Hunk {
    QStringList anchors; // lines that come before it, in order
    QStringList lines;   // each starts with a space, - or +
    bool endsFile = false;
    qsizetype number = -1;      // of its first line, from 0, where it has a unified diff's header
    bool repeatsAnchor = false; // of the hunk before
};

struct Section {
    enum class Kind { Add, Delete, Update };
    Kind kind = Kind::Update;
    QString path;
    QString movedTo;
    QString content; // of an added file
    QList<Hunk> hunks;
};

Result<QList<Section>> parse(const QString &text);

// Changes a text with line feeds. `line` is where the search starts, and afterwards where the hunk ends.
Result<QString> applied(const QString &text, const Hunk &hunk, qsizetype &line);

} // namespace paddock::patch
