#pragma once

#include "base/Async.h"
#include "core/config/Paths.h"
#include "core/journal/Events.h"

namespace paddock {

// By its name: a test, what configures tests, or a file that says what the command does.
bool belongsToCheck(const QString &path, const QString &command);

// Those that the agent's calls touched, and that still differ from the first snapshot. Deleted and changed
// ones come first.
// A background process of the agent's writes between calls too.
Task<Result<QList<FileChange>>> changedTests(Paths paths, QList<event::Snapshot> snapshots, QString command,
                                             bool betweenCallsToo);

} // namespace paddock
