#pragma once

#include "core/workspace/SnapshotFiles.h"
#include "ui/changes/Moments.h"
#include "ui/diff/FileDiff.h"

namespace paddock {

// How many files one diff shows, and the largest file that it compares.
constexpr qsizetype maxDiffedFiles = 200;
constexpr qint64 maxDiffedBytes = 4 << 20;

// One for each change, in order, with secrets blanked out. What cannot be compared says why in a note.
Task<QList<FileDiff>> diffChanges(Workbench *workbench, RootPair roots, QList<SnapshotChange> changes,
                                  Cancel cancel);

// All in one go, for a small view. An error, or the number of files left out, is a note.
Task<QList<FileDiff>> diffSnapshots(Workbench *workbench, RootPair roots, Cancel cancel);

} // namespace paddock
