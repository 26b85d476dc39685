#pragma once

#include "core/journal/Doorbell.h"
#include "core/journal/Events.h"

namespace paddock {

class Database;

// Carries answers and cancels from other processes to the holder of a thread's lease.
class Mailbox {
public:
    struct Mail {
        QList<event::Answer> answers;
        bool cancel = false;
    };

    Mailbox(Database &database, QString thread);

    // Empty mail only makes the holder read the thread's settings again.
    Result<> post(const Mail &mail);
    Result<Mail> take();
    void listen(std::function<void()> arrived) { m_bell.listen(std::move(arrived)); }

private:
    Database &m_database;
    QString m_thread;
    Doorbell m_bell;
};

} // namespace paddock
