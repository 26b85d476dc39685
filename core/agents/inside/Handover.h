#pragma once

#include "core/agents/History.h"
#include "core/thread/ThreadState.h"

namespace paddock {

// What an ACP agent has yet to be told of a thread. Its own session serves while that is in step with the
// journal. After a rewind, a fork or a kill, a new one is given a transcript.
class Handover {
public:
    explicit Handover(const ThreadState &thread) : m_thread(thread) {}

    void observe(const Event &event);
    void forget();

    // Empty when the agent has none that is in step.
    QString session() const;
    void begin(const QString &session);
    void keep(const QString &session) const;

    bool hasNews() const { return !m_messages.isEmpty() && m_messages.last().first > m_told; }
    // For the next prompt. With `replays`, the open step is left out, since the agent is given its reply
    // anew.
    QList<Turn> takeNews(bool replays);
    // The response that asked for the open calls; empty unless it can be given again without repeating an
    // effect.
    QByteArray replay() const;

private:
    struct Bookmark {
        QString agent;
        QString session;
        qint64 lastWork = 0;
        qint64 told = 0;

        PADDOCK_FIELDS(agent, session, lastWork, told)
    };

    QString file() const;
    Bookmark bookmark() const;
    QString introduction(bool replays) const;

    const ThreadState &m_thread;
    History m_history;
    QList<std::pair<qint64, Turn>> m_messages; // with their events' ids
    qint64 m_lastWork = 0;                     // the last reply or result
    qint64 m_told = 0;
    bool m_isIntroduced = false;
    qint64 m_replayable = 0;
};

} // namespace paddock
