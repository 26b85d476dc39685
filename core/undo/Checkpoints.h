#pragma once

#include "core/journal/Events.h"
#include "sandbox/base/Async.h"

namespace paddock {

class Session;

namespace undo {
class LiveWorkspace;
}

// Takes a thread's snapshots around its calls, and records them.
class Checkpoints {
public:
    explicit Checkpoints(Session &session);
    ~Checkpoints();

    // Fills a new thread's private workspace from its origin: on this machine, in the background.
    Task<Result<>> copyOrigin();
    // Whoever needs the files waits for this.
    Task<Result<>> filled();
    bool isFilling();

    // When a folder of this machine is opened: starts its first scan, which shows progress. Returns at once.
    void prepare();
    // Starts scanning, so that the first snapshot overlaps the model's thinking. Returns at once.
    void beginRun();
    Task<> endRun();

    // Before a call that can change files: locks the workspace and records what is there now. An error
    // says why there is no snapshot. Each is followed by afterCall; a script's calls may overlap. Changes
    // that the sandbox did not make count as the call's only if it `reachesOutside`.
    Task<Result<>> beforeCall(QString key, Cancel cancel, bool reachesOutside = true);
    // False when they are turned off, or the thread has no files.
    bool takesSnapshots() const;
    Task<> afterCall(QString key);
    // Tells the finder of secrets what the call has changed, ahead of its snapshot. False if it cannot.
    Task<bool> noteChangesSoFar(QString key);

    // After a crash cut the call off: records the present as its snapshot, and lists what changed.
    Task<Result<QList<FileChange>>> recover(QString key);

    Task<> close();

    // For the functions of this folder.
    std::shared_ptr<undo::LiveWorkspace> workspace();

private:
    struct Private;
    std::unique_ptr<Private> d;
};

} // namespace paddock
