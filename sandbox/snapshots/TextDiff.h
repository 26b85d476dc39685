#pragma once

#include "base/Result.h"

#include <QByteArray>
#include <QList>
#include <optional>

// Line diffs and merges of bytes. These block: give large inputs to a worker.

namespace paddock {

struct DiffLine {
    enum class Kind { Context, Added, Removed };

    Kind kind = Kind::Context;
    int oldNumber = -1; // from 1; -1 on the side that lacks the line
    int newNumber = -1;
    QByteArray text; // with its line end, if it has one
};

struct DiffHunk {
    int oldStart = 0; // as in the header: for an empty side, the line before
    int oldCount = 0;
    int newStart = 0;
    int newCount = 0;
    QByteArray header; // "@@ -1,3 +1,4 @@ int main()"
    QList<DiffLine> lines;
};

struct TextDiff {
    bool binary = false; // it then has no hunks
    int added = 0;       // lines
    int removed = 0;
    QList<DiffHunk> hunks;
};

TextDiff diffText(const QByteArray &before, const QByteArray &after, int contextLines = 3);

// From the "---" line on; empty when nothing differs. An absent side is a file that does not exist.
QByteArray unifiedDiff(const QString &path, const std::optional<QByteArray> &before,
                       const std::optional<QByteArray> &after);

// The body of a patch for `git apply`: hunks, or a "GIT binary patch". Empty when nothing differs.
QByteArray patchBody(const QByteArray &before, const QByteArray &after);
// The id that git gives these bytes, which a binary patch must name.
QByteArray gitBlobId(const QByteArray &bytes);

// `after` with one of the hunks that led to it taken back.
Result<QByteArray> withoutHunk(const QByteArray &after, const DiffHunk &hunk);

struct MergedText {
    bool clean = false;
    QByteArray bytes; // holds both sides between conflict markers unless clean
};

// Absent when a side is binary.
std::optional<MergedText> mergeText(const QByteArray &base, const QByteArray &ours, const QByteArray &theirs,
                                    const char *ourLabel, const char *theirLabel);

} // namespace paddock
