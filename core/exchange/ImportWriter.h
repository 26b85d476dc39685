#pragma once

#include "core/journal/Journal.h"
#include "sandbox/lifecycle/Leases.h"

namespace paddock {

// Stores an import in short transactions, so that no running thread waits for it. Its thread has no head, and
// so is not listed, until all is there.
class ImportWriter {
public:
    ImportWriter(Journal &journal, const Settings &settings);

    void add(const Event &event, const QJsonObject &exchange);
    const Result<> &state() const { return m_state; }
    Result<Thread> finish(const QString &title);
    void discard();

    QStringList warnings;

private:
    Result<> write(bool isLast);

    Journal &m_journal;
    Thread m_thread;
    std::optional<Lease> m_lease; // keeps gc from what has been written
    QList<std::pair<Event, std::optional<Exchange>>> m_batch;
    qsizetype m_batchBytes = 0;
    QByteArray m_lastRequest;
    Result<> m_state;
};

} // namespace paddock
