#pragma once

#include "core/undo/Branch.h"
#include "core/undo/LiveWorkspace.h"
#include "core/undo/Undo.h"

namespace paddock::undo {

// One restore, revert or rewind, as the functions of Undo.h put it.
struct Restoration {
    // Each runs on a worker. The first gives the point to go back to, the second the tree, when that is
    // not the point's own.
    std::function<Cut(Journal &, const Thread &)> findCut;
    std::function<Hash(Store &, const Hash &present)> findTarget;
    QStringList paths;
    bool includeGit = false;
    bool rewind = false;
    QString label; // for the snapshot that follows; by default it names the snapshot gone back to
};

Task<Result<RestorePreview>> preview(std::shared_ptr<Session> session, Restoration restoration);
Task<Result<Restored>> carryOut(std::shared_ptr<Session> session, Restoration restoration);

// The lease of a thread that is not running.
Result<std::shared_ptr<void>> holdIdle(Session &session);

} // namespace paddock::undo
