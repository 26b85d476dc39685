#pragma once

#include "core/workspace/Finder.h"

#include <QTimer>

namespace paddock {

namespace undo {
class LiveWorkspace;
struct Witnessed;
} // namespace undo

// Takes a thread's snapshots around its calls, and records them.
class Checkpoints {
public:
    Checkpoints(ThreadState &thread, SandboxHost &sandbox, secrets::Finder &finder);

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
    // For a running call that may have printed a secret which it had just made. True if there are new ones.
    Task<bool> findSecretsOf(QString key, QString output);

    // For an agent that acts in the sandbox unasked: records what has changed since the last snapshot. What
    // the sandbox wrote counts as that call's, and without a key as the user's.
    Task<Result<>> betweenSteps(QString key, Cancel cancel);

    // Records the present as that call's snapshot; without a key, as the user's, if it has changed.
    Task<Result<event::Snapshot>> recordAs(QString key, undo::Witnessed *witnessed = nullptr);
    // Between runs: records the agent's changes that have no snapshot yet, of calls that a crash cut off and
    // of background processes.
    Task<> catchUp();
    // After a crash cut the call off: records the present as its snapshot, and lists what changed.
    Task<Result<QList<FileChange>>> recover(QString key);

    // Where a new sandbox may lack the thread's files, puts them back before anything reads them.
    Task<> recoverFiles();
    Task<> close();

    undo::LiveWorkspace &workspace();

private:
    // A helper only reads.
    bool isEnabled() const
    {
        return !m_thread.helped && m_thread.config().section("snapshots")["enabled"].toBool(true);
    }
    Task<> recordBackground();
    QString pulseFile() const;
    std::optional<qint64> latestEndOf(const Call &call) const;
    void freeze(const std::vector<std::string> &unsaved, Sandbox &sandbox) const;
    Task<Result<event::Snapshot>> record(QString key, undo::Witnessed *witnessed = nullptr);

    ThreadState &m_thread;
    SandboxHost &m_sandbox;
    secrets::Finder &m_finder;
    QList<std::shared_ptr<undo::LiveWorkspace>> m_workspaces; // all but the last are closed
    QHash<QString, std::shared_ptr<void>>
        m_covered;  // the locks of the running calls that a snapshot precedes
    QTimer m_pulse; // while calls run, so that after a crash it is known until when
    Deferred<bool> m_warm;
    std::stop_source m_stopWarming;
    QSet<QString> m_unwitnessed; // those of them that can change files other than through the sandbox
};

} // namespace paddock
