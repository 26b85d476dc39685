#pragma once

#include "core/undo/LiveWorkspace.h"

namespace paddock::undo {

// Gives the snapshot a new id, its root, and what changed since `previous`. Blocks.
event::Snapshot describeSnapshot(Store &store, event::Snapshot snapshot, const QString &previous,
                                 const Hash &root);

// Scans and records; a thread's first snapshot gets the cause First. For the cause User, nothing is
// recorded unless something changed. It needs the session's Hold.
Task<Result<event::Snapshot>> recordPresent(Session &session, std::shared_ptr<Access> access,
                                            event::Snapshot snapshot, bool fullScan = false);

// Scans, and only tells the finder of secrets what changed since the last snapshot.
Task<Result<>> notePresent(Session &session, std::shared_ptr<Access> access);

} // namespace paddock::undo
