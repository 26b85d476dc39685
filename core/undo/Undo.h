#pragma once

#include "core/workspace/SnapshotFiles.h"
#include "sandbox/snapshots/TextDiff.h"

// Puts a thread's files and conversation back. Call these on core's thread. Snapshots are named by id, or
// by the start of one. What changes anything fails with Error::Kind::Busy while the thread runs.

namespace paddock {

class Session;

// The thread's snapshots, oldest first.
Task<Result<QList<event::Snapshot>>> snapshotsOf(Session &session);

// The root of the workspace as it is now, for comparing. Nothing is recorded.
Task<Result<QString>> presentRoot(Session &session);
// Records the workspace as it is now, under a name. This also works during a run.
Task<Result<event::Snapshot>> takeNamedSnapshot(Session &session, QString label);
// Records edits made by hand since the last snapshot, if there are any.
Task<Result<>> snapshotUserEdits(Session &session);

struct RestoreRequest {
    QString snapshot;
    QStringList paths;       // only these files and folders; all when empty
    bool includeGit = false; // also put back `.git` folders that exist now
    bool rewind = false;     // the conversation and script data too
    qint64 afterEvent = 0;   // in place of a snapshot: any event, with the files as they were then
};

// Takes back what the agent did, and keeps all else.
struct UndoRequest {
    enum class Scope { Run, Thread, Call };

    Scope scope = Scope::Run;
    QString call;     // its id or key
    qint64 event = 0; // one of the run, which is all that follows a prompt; by default the last
};

struct FileConflict {
    QString path;
    QString resolution; // says where each side is to be found
};

struct RestorePreview {
    QString presentRoot;
    QString resultRoot;
    QList<SnapshotChange> changes; // from the present to the result
    QStringList warnings;          // such as other threads' changes that would be lost
    QList<FileConflict> conflicts; // of an undo
    QStringList moves;             // of git's references
    int promptsSetAside = 0;       // by a rewind
    int callsSetAside = 0;
};

// What a restore did, and all that is needed to take it back.
struct Restored {
    event::Snapshot before; // the files as they were just before
    QString afterRoot;
    QList<SnapshotChange> changes;
    QStringList warnings;
    QList<FileConflict> conflicts;
    QStringList moves;
    bool includeGit = false;
    QString setAside; // after a rewind, the thread that holds the abandoned branch
};

Task<Result<RestorePreview>> previewRestore(Session &session, RestoreRequest request);
Task<Result<Restored>> restore(Session &session, RestoreRequest request);
Task<Result<RestorePreview>> previewUndo(Session &session, UndoRequest request);
Task<Result<Restored>> undoChanges(Session &session, UndoRequest request);
// Takes back a restore, an undo, a revert or a rewind.
Task<Result<Restored>> undoRestore(Session &session, Restored restored);

// Puts one file or folder back as it is under `root`, or deletes it if it is not there.
Task<Result<Restored>> revertFile(Session &session, QString root, QString path);
// Takes back one hunk of a diff whose new side is the file under `toRoot`. Later edits elsewhere stay.
Task<Result<Restored>> revertHunk(Session &session, QString toRoot, QString path, DiffHunk hunk);

// Rewinds files and conversation to just before a prompt, given by its event's id. Send the edited prompt
// with Session::prompt afterwards.
Task<Result<RestorePreview>> previewRewindBeforePrompt(Session &session, qint64 prompt);
Task<Result<Restored>> rewindBeforePrompt(Session &session, qint64 prompt);

} // namespace paddock
