#pragma once

#include "base/Database.h"

namespace paddock {

// Commits without waiting for the disk. That survives a crash of the process at once, and a power cut from
// the next ordinary commit on, so it suits a write that one follows or that a restart makes moot.
inline Result<> withLazySync(Database &database, const std::function<Result<>()> &write)
{
    // Inside a transaction SQLite refuses the change, and that transaction's commit is as durable as it was.
    if (!database.runScript("PRAGMA synchronous = NORMAL"))
        return write();
    Result<> written = write();
    return database.runScript("PRAGMA synchronous = FULL").and_then([&] { return written; });
}

} // namespace paddock
