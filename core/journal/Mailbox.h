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

    explicit Mailbox(Database &database);

    // Empty mail only makes the holder read the thread's settings again.
    Result<> post(const QString &thread, const Mail &mail);
    Result<Mail> take(const QString &thread);
    bool hasMail(const QString &thread);
    void listen(std::function<void()> arrived) { m_bell.listen(std::move(arrived)); }

private:
    Database &m_database;
    Doorbell m_bell;
};

} // namespace paddock
