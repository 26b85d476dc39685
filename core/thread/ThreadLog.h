#pragma once

#include "core/journal/Timeline.h"
#include "core/thread/Notifier.h"
#include "sandbox/lifecycle/Leases.h"

#include <QTimer>

namespace paddock {

// The writing end of one thread: its lease, and the state that its events add up to.
class ThreadLog : public QObject {
    Q_OBJECT

public:
    // The thread's lease: while one is held, this process is the thread's only writer.
    using Hold = std::shared_ptr<void>;

    ThreadLog(Journal &journal, Notifier &notifier, Thread thread);

    // Takes or shares the lease, and reads what others have written. Error::Kind::Busy when another live
    // process has it.
    Result<Hold> hold();
    bool isHeld() const { return !m_hold.expired(); }
    Result<Event> append(const Event &event, const Exchange *exchange);
    Result<> moveHead(qint64 event);
    Result<> markRunning();
    // For a run that ended without an event of its own.
    void markStopped();

    // Reads the title and settings again, which others may change without the lease.
    Result<> refresh();
    Result<> saveSettings(const Settings &settings);

    Result<> postMail(const Mailbox::Mail &mail) { return m_notifier.mailbox().post(m_thread.id, mail); }
    // Mail that cannot be read now stays, and its sender waits.
    Mailbox::Mail takeMail() { return m_notifier.mailbox().take(m_thread.id).value_or(Mailbox::Mail()); }
    bool hasMail() const { return m_notifier.mailbox().hasMail(m_thread.id); }

    // For a process without the lease: how the thread's last run ended, unless one is under way.
    std::optional<event::End> storedEnd() const;

    const Thread &thread() const { return m_thread; }
    const Timeline &timeline() const { return m_timeline; }

signals:
    void added(const paddock::Event &event); // whole, in order, and after the timeline has it
    void cleared();                          // after a rewind: all are added anew
    void refreshed();
    // A write failed, the lease was lost, or the sandbox did not start: a run cannot go on.
    void failed(const paddock::Error &error);

private:
    Result<> catchUp();
    void fold(const Event &event);
    Result<> write(const std::function<Result<>()> &body);

    Journal &m_journal;
    Notifier &m_notifier;
    Thread m_thread;
    Timeline m_timeline;
    qint64 m_folded = 0;
    Lease m_lease;
    std::weak_ptr<void> m_hold;
    QTimer m_renewal;
};

} // namespace paddock
