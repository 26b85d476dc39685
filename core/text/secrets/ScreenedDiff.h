#pragma once

#include "core/text/secrets/Screen.h"
#include "sandbox/snapshots/TextDiff.h"

// Diffs that show no secret. The real lines are compared, so a changed value shows as a changed line.
// These block.
namespace paddock::secrets {

struct ScreenedDiff {
    TextDiff exact; // for taking a hunk back
    TextDiff shown;
    QString withheld;     // why there are no hunks
    bool differs = false; // a line of `shown` is not the real one
    // What is blanked in an added line is more than a word, so it could be code that an approval must show.
    bool hidesSyntax = false;
};

ScreenedDiff screenedDiff(const Screen &screen, const std::string &path, const QByteArray &before,
                          const QByteArray &after);

// From the first "@@" on.
QByteArray hunksText(const TextDiff &diff);

// One file's patch. Where it would write or expect the blank, it becomes a comment, which `git apply` skips.
QByteArray screenedPatch(const Screen &screen, const std::string &path, const QByteArray &before,
                         const QByteArray &after, const QByteArray &patch);

} // namespace paddock::secrets
