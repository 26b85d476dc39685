#pragma once

#include "core/undo/Undo.h"
#include "core/workspace/Branch.h"
#include "core/workspace/LiveWorkspace.h"
#include "core/workspace/OtherThreads.h"
#include "sandbox/snapshots/RestorePlan.h"

// What a person should know before an exact restore. These block.

namespace paddock::undo {

QStringList warningsOfLeftOut(const snapshots::RestorePlan &plan);
// Of what the restore takes back that is not this agent's work.
QStringList warningsOfOthers(Store &store, const RestorePreview &preview, const Branch &branch,
                             const event::Snapshot &target, const QList<OtherThreadsChanges> &threads);

} // namespace paddock::undo
