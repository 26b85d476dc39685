#pragma once

#include "ui/code/Highlighter.h"
#include "ui/code/VisibleText.h"
#include "ui/diff/FileDiff.h"
#include "ui/diff/WordDiff.h"

namespace paddock {

struct DiffRow {
    enum class Kind { Context, Added, Removed, File, Hunk, Note, Gap };

    Kind kind = Kind::Gap;
    QString text;
    int file = -1;
    int hunk = -1;
    int oldNumber = -1;
    int newNumber = -1;
    bool continues = false; // a further piece of a long line
    LineSpans syntax;
    QList<TextRange> changedWords;
};

struct DiffStyle {
    bool sideBySide = false;
    bool revealsHiddenCharacters = false;
};

struct DiffColumnRows {
    QList<DiffRow> rows;
    TextRows text;
};

// A diff as rows on the screen. Side by side, both columns have the same number; unified uses the right.
struct DiffRows {
    // A longer diff ends with a note that says so.
    static constexpr int limit = 100'000;

    DiffColumnRows left;
    DiffColumnRows right;
    int largestNumber = 0;
};

// These block: run them on a worker.
DiffRows layOutDiff(const QList<FileDiff> &files, DiffStyle style);
DiffRows decorateDiff(DiffRows rows, const QList<FileDiff> &files, const Cancel &cancel);

} // namespace paddock
