#pragma once

#include "base/Async.h"
#include "base/Result.h"
#include "core/config/Paths.h"

namespace paddock {

// In bytes. What several projects share is stored once, and counts for each.
struct ProjectStorage {
    QString folder;
    qint64 snapshots = 0;
    qint64 copies = 0;
    qint64 other = 0; // logs and private homes

    qint64 total() const { return snapshots + copies + other; }
};

// The largest first. It works on a worker.
Task<Result<QList<ProjectStorage>>> storageByProject(Paths paths);

} // namespace paddock
