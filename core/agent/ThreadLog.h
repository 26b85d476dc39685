#pragma once

#include "core/journal/Journal.h"
#include "core/journal/Mailbox.h"
#include "core/journal/Timeline.h"
#include "sandbox/lifecycle/Leases.h"

#include <QTimer>

namespace paddock {

class Engine;

// The writing end of one thread: its lease, and the state that its events add up to.
class ThreadLog {
public:
    struct Observer {
        std::function<void(const Event &)> added; // after the timeline has it
        std::function<void()> cleared;
        std::function<void(const Error &)> failed; // a write failed, or the lease was lost
    };

    ThreadLog(Engine &engine, Thread thread, Observer observer);

    // The lease is released with the last copy, which keeps `owner` alive until then.
    Result<std::shared_ptr<void>> hold(std::shared_ptr<void> owner);
    Result<Event> append(const Event &event, const Exchange *exchange);
    Result<> moveHead(qint64 event);
    // For a run that ended without an event of its own.
    void markStopped();

    // Reads the title and settings again, which others may change without the lease.
    Result<> refresh();
    Result<> saveSettings(const Settings &settings);

    Result<> postMail(const Mailbox::Mail &mail);
    Result<Mailbox::Mail> takeMail();
    bool hasMail() const;

    // For a process without the lease: how the thread's last run ended, unless one is under way.
    std::optional<event::End> storedEnd() const;
    void publishOthersEvents();
    bool isHeld() const { return !m_hold.expired(); }

    const Thread &thread() const { return m_thread; }
    const Timeline &timeline() const { return m_timeline; }

private:
    Result<> catchUp();
    void fold(const Event &event);
    Result<> write(const std::function<Result<>()> &body);
    void release();

    Engine &m_engine;
    Thread m_thread;
    Observer m_observer;
    Timeline m_timeline;
    qint64 m_folded = 0;
    Lease m_lease;
    std::weak_ptr<void> m_hold;
    QTimer m_renewal;
};

} // namespace paddock
