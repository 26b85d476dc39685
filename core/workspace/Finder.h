#pragma once

#include "core/workspace/SandboxHost.h"

namespace paddock::secrets {

// Keeps a thread's Screen up to date. It walks the workspace once for each prompt; from then on snapshots
// and calls name the files to look at.
class Finder {
public:
    Finder(ThreadState &thread, SandboxHost &sandbox) : m_thread(thread), m_sandbox(sandbox) {}

    // What is known by now, with the thread's own secrets.
    Screen screen() const { return m_thread.screen(); }

    void expire() { m_needsWalk = true; }
    void noteChanged(const wire::Strings &paths);

    // History is long, so it is read only when git has printed what may come from a secret file.
    void noteCommand(const QString &command, const QString &output);

    // Reads what was noted, and these files too.
    Task<Result<Screen>> update(wire::Strings paths = {}, Cancel cancel = {});
    // Waits for an update only if the text may hold a secret.
    Task<Result<Screen>> updateFor(QString text, Cancel cancel);
    // Unless a snapshot has just named what changed, the known files are read again.
    Task<Result<Screen>> updateBeforeCall(bool followsSnapshot, Cancel cancel);
    // For a command that may have printed a secret which it had just made. True if there are new ones.
    Task<bool> updateAfterCommand();
    // For a diff or an export, which are no reason to start a remote sandbox.
    Task<Result<Screen>> updateIfNear();

private:
    Task<Result<Screen>> updateInTurn(wire::Strings paths, bool rereads);
    Screen::Rules rules() const;
    void followRules();
    Task<Result<>> read(wire::Collect request);
    Task<Result<wire::Collect::Reply>> collect(wire::Collect request);

    ThreadState &m_thread;
    SandboxHost &m_sandbox;
    std::optional<std::pair<Settings, int>> m_ruledBy; // with the configuration's serial
    bool m_needsWalk = true;
    bool m_needsHistory = false;
    QSet<QByteArray> m_soughtInHistory;
    wire::Strings m_changed;
    wire::Strings m_known;
    wire::Strings m_linked; // no snapshot tells when these change
    qint64 m_lessons = 0;
    std::optional<Deferred<bool>> m_turn;
};

} // namespace paddock::secrets
