#pragma once

#include "app/cli/Transcript.h"
#include "core/engine/Session.h"

#include <QObject>

namespace paddock::cli {

int exitStatusOf(EndReason reason);

// Prints a thread while it runs, asks about its interrupts where there is a terminal, and cancels it on a
// signal.
class Follower {
public:
    Follower(std::shared_ptr<Session> session, bool json, Cancel cancel);

    // Gives the exit status.
    Task<Result<int>> follow(Task<Result<event::End>> run);
    Result<int> conclude(const event::End &end);

private:
    Task<bool> answerLive(event::Interrupt interrupt, std::optional<Deferred<bool>> earlier, Cancel cancel);
    QList<event::Interrupt> pending() const;
    void printHowToAnswer() const;

    std::shared_ptr<Session> m_session;
    bool m_json;
    Cancel m_cancel;
    Transcript m_transcript;
    std::stop_source m_stopAsking;
    std::optional<Deferred<bool>> m_lastLiveQuestion;
    std::shared_ptr<void> m_subscription;
    QObject m_connections;
};

} // namespace paddock::cli
