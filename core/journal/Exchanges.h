#pragma once

#include "core/journal/Journal.h"

namespace paddock {

// Keeps each request as its difference from the one before it on its branch, so that storage grows in
// line with the conversation.
class Exchanges {
public:
    explicit Exchanges(Database &database) : m_database(database) {}

    // To be called for every appended event, inside its transaction.
    Result<> store(const QString &thread, const Event &event, const Exchange *exchange);
    Result<Exchange> load(qint64 event);

private:
    struct Latest {
        qint64 head = 0;
        qint64 event = 0;
        QByteArray request;
    };

    Result<Latest> latestAt(qint64 head);

    Database &m_database;
    QHash<QString, Latest> m_latest; // of running threads, to spare rebuilding it at each step
};

} // namespace paddock
