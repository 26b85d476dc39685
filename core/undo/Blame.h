#pragma once

#include "core/workspace/SnapshotFiles.h"

namespace paddock {

class Session;

struct BlamedLine {
    QString text; // without its line end, and with secrets blanked out
    QString key;  // of the call that last changed it; empty when none of this thread's did
    QString call; // its id
};

// The lines of a file as it is under the root of one of the thread's snapshots, or without one, now. It
// follows a file that was moved unchanged, and a line that an undo brought back. Call it on core's thread.
Task<Result<QList<BlamedLine>>> blameFile(Session &session, QString path, QString root = {});

} // namespace paddock
