#pragma once

#include "base/Async.h"
#include "core/config/Paths.h"
#include "core/journal/Events.h"

namespace paddock {

// By its name: a test, what configures tests, or a file that says what the command does.
bool belongsToCheck(const QString &path, const QString &command);

// Those, and sources with tests inside, that the agent's calls touched and that still differ from the first
// snapshot. Deleted and changed ones come first. `betweenCallsToo` is for a sandbox that cannot tell a
// background process from the user.
Task<Result<QList<FileChange>>> changedTests(Paths paths, QList<event::Snapshot> snapshots, QString command,
                                             bool betweenCallsToo);

} // namespace paddock
