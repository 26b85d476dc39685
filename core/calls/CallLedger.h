#pragma once

#include "core/calls/Admission.h"

namespace paddock {

// Keeps the books of calls, whoever asked for them and whoever runs them: one result each, each effect at
// most once, and a snapshot on either side of it. A call is in the journal before any of this, and goes by
// its key. All of it needs a Hold.
class CallLedger {
public:
    CallLedger(ThreadState &thread, Workspace &workspace, Hooks &hooks, Toolbox &toolbox);

    Task<Admission::Ruling> admit(QString key, QList<Tool> tools, Cancel cancel);
    // Raises the approval of a call whose turn has not come, so that a step's approvals surface together.
    Task<> askAhead(QString key, QList<Tool> tools, Cancel cancel);
    // Takes the snapshot before the call and stores its intent, after which it may run. Gives the sandbox, if
    // the tool needs one; or in its place the result to finish with, unless that is `paused`.
    Task<tl::expected<std::shared_ptr<Sandbox>, ToolOutput>> begin(QString key, Admission::Permit permit,
                                                                   Cancel cancel);
    // Stores the result, and then the snapshot after it. Gives the output as a replay will read it.
    Task<ToolOutput> finish(QString key, ToolOutput output);
    // For a call that ran without begin(): what changed since the last snapshot counts as its doing. Without
    // a key it counts as the user's.
    Task<Result<>> snapshot(QString key = {});

    bool hasOpenCalls() const;
    // Gives every open call a result without running it, and withdraws all interrupts.
    Task<Result<>> abandon(QString why);
    Task<> abandonCall(QString key, QString why);
    // Takes the snapshot that a crash left out after a stored result.
    Task<> recoverSnapshot();

private:
    struct Begun {
        bool changesFiles = false;
        bool mayHoldChanges = false;
        QString edit; // tells the model that a person changed the input
    };

    ToolOutput store(const QString &key, const ToolOutput &output);
    Call callFor(const QString &key) const;

    ThreadState &m_thread;
    Workspace &m_workspace;
    Admission m_admission;
    QHash<QString, Begun> m_begun;
    std::optional<Deferred<bool>> m_lastFinished;
};

} // namespace paddock
