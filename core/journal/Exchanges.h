#pragma once

#include "core/journal/Journal.h"

namespace paddock {

// Rebuilds stored exchanges. One that follows the last on its branch costs only what differs between them.
class ExchangeReader {
public:
    explicit ExchangeReader(Database &database) : m_database(database) {}

    // Error::Kind::NotFound, with nothing changed, for an event without one.
    Result<> read(qint64 event);
    const Exchange &exchange() const { return m_exchange; }

private:
    bool apply(const Database::Row &row);

    Database &m_database;
    qint64 m_event = 0;
    Exchange m_exchange;
};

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
