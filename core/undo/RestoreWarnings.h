#pragma once

#include "core/undo/Undo.h"
#include "core/workspace/Branch.h"
#include "core/workspace/LiveWorkspace.h"
#include "sandbox/snapshots/RestorePlan.h"

// What a person should know before an exact restore. These block.

namespace paddock::undo {

// By thread, the paths that its calls changed in or around this thread's folder; "" when not all are known.
using OthersChanges = QHash<QString, QSet<QString>>;
OthersChanges otherThreadsChanges(Journal &journal, const Thread &thread, qint64 since);

QStringList warningsOfLeftOut(const snapshots::RestorePlan &plan);
// Of what the restore takes back that is not this agent's work.
QStringList warningsOfOthers(Store &store, const RestorePreview &preview, const Branch &branch,
                             const event::Snapshot &target, const OthersChanges &threads);

} // namespace paddock::undo
