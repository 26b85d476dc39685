#pragma once

#include "base/Database.h"

// Deleting a conversation deletes rows. These remove what that leaves behind.
namespace paddock {

// Rows whose thread is gone, as after a crash or a message that came too late.
Result<> deleteOrphanRows(Database &database);
// The size of the pages that hold nothing any more.
Result<qint64> unusedBytes(Database &database);
// Leaves no deleted text in the search index, the file or its log. A kill or a full disk loses nothing.
Result<> purgeDeleted(Database &database);

} // namespace paddock
