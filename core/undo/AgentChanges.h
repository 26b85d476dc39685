#pragma once

#include "core/undo/Undo.h"
#include "core/workspace/Branch.h"

// Which of a thread's snapshots hold the agent's work. What can fail here throws Error.

namespace paddock::undo {

// What one call, or several in a row, did to the files.
struct Change {
    QString before; // roots
    QString after;
    QStringList snapshots;
};

struct AgentChanges {
    QList<Change> changes; // oldest first, short of those that were undone already
    QStringList warnings;
};
AgentChanges changesFor(const Branch &branch, const UndoRequest &request);

// The calls' snapshots that counted as undone at that snapshot, or with none given, now.
QStringList undoneAt(const Branch &branch, const QString &snapshot = {});
// The same, and those of all the calls that followed it.
QStringList undoneByRestoring(const Branch &branch, const QString &snapshot);

// What changed between calls since that snapshot, and since the last one.
QList<Change> othersChangesSince(const Branch &branch, const QString &snapshot, const QString &presentRoot);

} // namespace paddock::undo
