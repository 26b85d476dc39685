#pragma once

#include "core/config/Paths.h"
#include "core/journal/Journal.h"

namespace paddock {

// What is left of the agent's changes in a thread.
struct TaskSize {
    qint64 head = 0; // of the thread, when this was measured
    qint64 files = 0;
    qint64 added = 0; // lines
    qint64 removed = 0;
    bool isUnapplied = false; // they are in a copy, and have not gone home in any form

    PADDOCK_FIELDS(head, files, added, removed, isUnapplied)
};

// Counts what the calls after the event `since` did, less what git ignores. It blocks.
Result<TaskSize> measureTask(Journal &journal, const Paths &paths, const Thread &thread, qint64 since = 0);

} // namespace paddock
