#pragma once

#include "base/Async.h"
#include "base/Result.h"

namespace paddock {

class Engine;

struct Collected {
    qint64 bytes = 0;
    qint64 objects = 0;  // of snapshots
    QStringList folders; // logs, homes and private workspaces
    QStringList kept;    // workspaces that no thread uses, but that hold work not applied
};

// Frees what no thread refers to, and erases deleted conversations from the database;
// with `dryRun`, only counts it. Safe beside running agents.
Task<Result<Collected>> collectGarbage(Engine &engine, bool dryRun = false);

} // namespace paddock
