#pragma once

#include "base/Database.h"
#include "core/journal/Events.h"
#include "core/journal/Thread.h"

namespace paddock {

// The exact bytes of one model request and of its response.
struct Exchange {
    QByteArray request;
    QByteArray response;
};

struct PendingInterrupt {
    QString thread;
    event::Interrupt interrupt;
    qint64 time = 0;
};

struct SearchHit {
    QString thread;
    qint64 event = 0;
    QString excerpt;
};

// Threads and their events, over one connection. A worker opens its own Journal for a long read.
class Journal {
public:
    enum class Detail { Whole, Outline };
    static constexpr int usualSearchHits = 200;

    // Creates or migrates the database, and refuses one from a newer version.
    static Result<std::unique_ptr<Journal>> open(const QString &path);
    ~Journal();

    Database &database() { return *m_database; }

    Result<> addThread(const Thread &thread); // with a head, it shares that event's history
    Result<Thread> thread(const QString &idOrPrefix);
    Result<QList<Thread>> threads(); // those with events, newest first
    Result<> saveSettings(const QString &thread, const Settings &settings);
    // Until its next end event, or the death of its lease's holder.
    Result<> markRunning(const QString &thread);
    Result<> markStopped(const QString &thread); // if it is still marked as running
    Result<> rename(const QString &thread, const QString &title);
    // Also deletes the events that no other thread reaches.
    Result<> deleteThread(const QString &thread);

    // Adds the event after the thread's head and moves the head, in one transaction. It keeps its time if
    // it has one. Threads that others can see are written through Session, which holds the lease.
    Result<Event> append(const QString &thread, Event event, const Exchange *exchange = nullptr);
    Result<> moveHead(const QString &thread, qint64 head);

    // Visits the branch that ends at `head`, oldest first, starting after the event `after`.
    // False, with nothing visited, when `after` is not on that branch.
    Result<bool> walk(qint64 head, qint64 after, Detail detail, const std::function<void(Event)> &visit);
    Result<QList<Event>> events(const QString &thread, Detail detail = Detail::Whole);
    Result<Event> event(qint64 id);
    // Every stored event of one type, whichever thread reaches it.
    Result<QList<Event>> eventsOfType(const char *type);
    // Error::Kind::NotFound for an event without one.
    Result<Exchange> exchange(qint64 event);

    Result<QList<PendingInterrupt>> pendingInterrupts();
    Result<QList<event::Interrupt>> pendingInterruptsOf(const QString &thread);
    // Full-text search of prompts, answers and calls, newest first. Conversations share the limit evenly.
    Result<QList<SearchHit>> search(const QString &words, int limit = usualSearchHits,
                                    const std::function<void(int percent)> &progress = {});

private:
    explicit Journal(std::unique_ptr<Database> database);

    Result<> indexPendingInterrupts(const QString &thread, qint64 head);

    struct Private;
    std::unique_ptr<Database> m_database;
    std::unique_ptr<Private> d;
};

} // namespace paddock
