#pragma once

#include "base/Async.h"
#include "core/journal/Events.h"

namespace paddock {

class Session;

struct Culprit {
    event::Snapshot snapshot; // the first that fails; without an id, the edits since the last one
    QString beforeRoot;       // which passes
    QString output;           // of the check there
    int checksRun = 0;
};

// Is told of each run of the check: on which of how many versions, from 1, and whether it passed.
using BisectProgress = std::function<void(int version, int versions, bool ok)>;

// Finds the change after which a check that fails now began to fail, in throw-away copies.
// Error::Kind::NotFound when it passes now, or passed nowhere that was tried. Call it on core's thread.
Task<Result<Culprit>> bisect(Session &session, QString command, BisectProgress progress, Cancel cancel);

} // namespace paddock
