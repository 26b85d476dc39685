#pragma once

#include "base/Result.h"

#include <chrono>

namespace paddock {

class Database;

// The right to be the one writer of something, kept in the `leases` table. It passes on at once when its
// holder has died, and after `term` without renewal; the generation then tells the old holder that it is
// stale.
struct Lease {
    static constexpr std::chrono::minutes term{5};
    static constexpr std::chrono::minutes renewal{1};

    QString name;
    qint64 generation = 0;
    QString holder; // a process identity; empty when released
    qint64 expiresAt = 0;

    bool isHeld() const;
    QString holderPid() const { return holder.section(' ', 0, 0); }
};

Result<Lease> readLease(Database &database, const QString &name);
// Error::Kind::Busy while it is held.
Result<Lease> acquireLease(Database &database, const QString &name);
// Fails for a stale holder. Call it inside the transaction that it guards.
Result<> checkLease(Database &database, const Lease &lease);
Result<> renewLease(Database &database, const Lease &lease);
Result<> releaseLease(Database &database, const Lease &lease);

} // namespace paddock
