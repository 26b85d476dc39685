#pragma once

#include "core/journal/Thread.h"
#include "core/undo/Undo.h"

// Threads with a private workspace, and bringing their work home. Call these on core's thread.

namespace paddock {

class Engine;
class Session;

struct ForkRequest {
    QString snapshot;      // an id; empty for the files and conversation as they are now
    qint64 afterEvent = 0; // or any event, with the files as they were then
    QJsonObject options;   // keys of Settings that differ, such as `model`
    QString title;
    bool replacesLaterWork =
        false; // applying it takes back what the agent did in the source after that point
};

// Makes the thread and fills its workspace. Start it with Session::prompt or Session::resume.
Task<Result<Thread>> forkThread(Engine &engine, QString thread, ForkRequest request);

struct Applied {
    QString origin;      // the folder
    QString presentRoot; // the folder before
    QString resultRoot;
    QList<SnapshotChange> changes;
    QList<FileConflict> conflicts;
};

// A three-way merge of a private workspace's changes into the folder that it came from.
Task<Result<Applied>> previewApply(Session &session);
Task<Result<Applied>> applyToOrigin(Session &session);
// Takes the last apply back out of that folder, and keeps what changed there since. It can be applied again.
Task<Result<Applied>> undoApply(Session &session, bool dryRun = false);
// Whether there has been an apply since the last prompt.
Task<bool> hasJustApplied(Session &session);

} // namespace paddock
