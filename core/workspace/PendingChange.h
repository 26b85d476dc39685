#pragma once

#include "core/workspace/LiveWorkspace.h"

// Changes a folder from one tree to another so that a crash leaves it finished or not begun.

namespace paddock::undo {

// On disk while the files change. The change counts once the thread has the notice with this id.
struct PendingChange {
    QString from;
    QString to;
    QString thread;
    QString notice;
    QString copy; // for an apply: the private workspace, and its root, which becomes its base
    QString copyRoot;
    qint64 undoneBase = 0; // for the undo of an apply, in place of that root: the time of the base that goes

    PADDOCK_FIELDS(from, to, thread, notice, copy, copyRoot, undoneBase)

    // The notice, with this change's id.
    Event announcement(const event::Notice &text) const;
};

struct JournalSteps {
    std::function<Result<>()> announce;         // once all is staged: records the announcement
    std::function<void(const Error &)> retract; // the files could not be changed after all, and are as before
};

// It needs the workspace's lock, and `from` must be the last scan's root.
Task<Result<>> changeFiles(std::shared_ptr<Access> access, PendingChange change, JournalSteps journal);

// For readers, which otherwise need no lock: takes it only if a crash left a change to finish.
Task<> settleInterruptedChange(LiveWorkspace &workspace);
Task<Result<>> finishInterruptedChange(LiveWorkspace &workspace); // it needs the lock
QList<PendingChange> pendingChanges(const Paths &paths);

} // namespace paddock::undo
