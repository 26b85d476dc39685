#pragma once

#include "core/config/Settings.h"
#include "core/secrets/Screen.h"
#include "sandbox/base/Async.h"
#include "sandbox/base/Result.h"

namespace paddock {

class Session;

namespace secrets {

// Keeps a thread's Screen up to date. It walks the workspace once for each prompt; from then on snapshots
// and calls name the files to look at.
class Finder {
public:
    explicit Finder(Session &session) : m_session(session) {}

    // What is known by now, with the session's own secrets.
    Screen screen() const;

    void expire() { m_needsWalk = true; }
    void noteChanged(const wire::Strings &paths);

    // Reads what was noted, and these files too.
    Task<Result<Screen>> update(wire::Strings paths = {}, Cancel cancel = {});
    // Waits for an update only if the text may hold a secret.
    Task<Result<Screen>> updateFor(QString text, Cancel cancel);
    // Unless a snapshot has just named what changed, the known files are read again.
    Task<Result<Screen>> updateBeforeCall(bool followsSnapshot, Cancel cancel);
    // For a command that may have printed a secret which it had just made. True if there are new ones.
    Task<bool> updateAfterCommand(QString key, QString output);
    // For a diff or an export, which are no reason to start a remote sandbox.
    Task<Result<Screen>> updateIfNear();

    void close() { m_stop.request_stop(); }

private:
    Task<Result<Screen>> updateInTurn(wire::Strings paths, bool rereads);
    Screen::Rules rules() const;
    void followRules();
    Task<Result<>> read(wire::Collect request);
    Task<Result<wire::Collect::Reply>> collect(wire::Collect request);

    Session &m_session;
    Screen m_screen;
    std::optional<std::pair<Settings, int>> m_ruledBy; // with the configuration's serial
    bool m_needsWalk = true;
    wire::Strings m_changed;
    wire::Strings m_known;
    wire::Strings m_linked; // no snapshot tells when these change
    qint64 m_lessons = 0;
    std::optional<Deferred<bool>> m_turn;
    std::stop_source m_stop;
};

} // namespace secrets
} // namespace paddock
