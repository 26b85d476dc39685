#pragma once

#include "core/workspace/Finder.h"
#include "core/workspace/LiveWorkspace.h"

namespace paddock::undo {

// Gives the snapshot a new id, its root, and what changed since `previous`. Blocks.
event::Snapshot describeSnapshot(Store &store, event::Snapshot snapshot, const QString &previous,
                                 const Hash &root);

// What tells a call's changes from others'.
struct Witnessed {
    std::optional<qint64> endedBy; // for one that a crash cut off; otherwise the sandbox is asked
    std::optional<std::set<std::string>> written; // is set, if the sandbox can tell
};

// Scans and records; a thread's first snapshot gets the cause First. For the cause User, nothing is
// recorded unless something changed. It needs a Hold. What background processes wrote gets snapshots of its
// own, and so does what others changed during a call that is `witnessed`.
Task<Result<event::Snapshot>> recordPresent(ThreadState &thread, secrets::Finder &finder,
                                            std::shared_ptr<Access> access, event::Snapshot snapshot,
                                            Witnessed *witnessed = nullptr);

// Scans, and only tells the finder of secrets what changed since the last snapshot.
Task<Result<>> notePresent(ThreadState &thread, secrets::Finder &finder, std::shared_ptr<Access> access);

} // namespace paddock::undo
