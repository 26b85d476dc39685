#pragma once

#include "core/undo/AgentChanges.h"
#include "core/undo/Undo.h"
#include "core/workspace/LiveWorkspace.h"

namespace paddock::undo {

// One restore, undo, revert or rewind, as the functions of Undo.h put it.
struct Restoration {
    // Each runs on a worker. The first gives the point to go back to, the second the tree, when that is
    // not the point's own.
    std::function<Cut(Journal &, const Thread &)> findCut;
    std::function<Hash(Store &, const Hash &present)> findTarget;
    // In place of a tree: the changes to take back out of the present.
    std::function<AgentChanges(const Branch &)> findChanges;
    QStringList paths;
    bool includeGit = false;
    bool rewind = false;
    QString label; // for the snapshot that follows; by default it names the snapshot gone back to
};

Task<Result<RestorePreview>> preview(Session &session, Restoration restoration);
Task<Result<Restored>> carryOut(Session &session, Restoration restoration);

struct Undone {
    Hash root{};
    QList<FileConflict> conflicts;
};
// The present without those changes. It blocks, and throws.
Undone withoutChanges(Store &store, const Hash &present, const QList<Change> &changes);

} // namespace paddock::undo
