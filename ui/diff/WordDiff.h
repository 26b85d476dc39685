#pragma once

#include <QList>
#include <QString>

namespace paddock {

struct TextRange {
    int start = 0;
    int length = 0;

    bool operator==(const TextRange &) const = default;
};

struct WordDiff {
    QList<TextRange> removed;
    QList<TextRange> added;
};

// The words in which two versions of a line differ. None when the lines have too little in common for
// that to help.
WordDiff diffWords(const QString &before, const QString &after);

} // namespace paddock
