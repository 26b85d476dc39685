#pragma once

#include "core/thread/ThreadState.h"
#include "core/workspace/Naming.h"
#include "sandbox/protocol/Written.h"

// Divides what changed between two snapshots among those who changed it.

namespace paddock::undo {

struct Share {
    event::Snapshot snapshot; // says whose it is
    Hash root{};
    bool isAsked = false; // the snapshot that was to be taken
};

struct Division {
    Paths paths;
    Thread thread;
    event::Snapshot asked;
    std::vector<wire::Written::File> written;
    bool isWitnessed = false; // `written` has all that the call of `asked` changed
    // Otherwise, in this local folder, what was changed after that time is not the call's.
    QString folder;
    std::optional<qint64> endedBy;
};

// One tree after another, and the last is `after`. Blocks, and throws.
QList<Share> divide(Store &store, const Division &division, const Hash &before, const Hash &after);

} // namespace paddock::undo
