#include "sandbox/lifecycle/Leases.h"

#include "base/LazySync.h"
#include "base/System.h"

namespace paddock {

namespace {

qint64 nextExpiry()
{
    return now() + std::chrono::milliseconds(Lease::term).count();
}

// A power cut ends every holder, so a lease need not outlive one.
Result<> changeLeases(Database &database, const std::function<Result<>()> &change)
{
    return withLazySync(database, [&] { return database.transaction(change); });
}

} // namespace

bool Lease::isHeld() const
{
    return expiresAt > now() && isProcessAlive(holder);
}

Result<Lease> readLease(Database &database, const QString &name)
{
    Lease lease{name};
    return database
        .run("SELECT generation, holder, expires_at FROM leases WHERE name = ?", {name},
             [&](const Database::Row &row) { lease = {name, row.integer(0), row.text(1), row.integer(2)}; })
        .map([&] { return lease; });
}

Result<Lease> acquireLease(Database &database, const QString &name)
{
    Lease lease;
    const auto take = [&](const Lease &current) -> Result<> {
        if (current.isHeld())
            return fail(
                QString("Another Paddock (process %1) is working on %2. Wait for it, or stop it there.")
                    .arg(current.holderPid(), name),
                Error::Kind::Busy);
        lease = {name, current.generation + 1, thisProcessIdentity(), nextExpiry()};
        return database.run("INSERT OR REPLACE INTO leases VALUES (?, ?, ?, ?)",
                            {name, lease.generation, lease.holder, lease.expiresAt});
    };
    return changeLeases(database, [&] { return readLease(database, name).and_then(take); }).map([&] {
        return lease;
    });
}

Result<> checkLease(Database &database, const Lease &lease)
{
    return readLease(database, lease.name).and_then([&](const Lease &current) -> Result<> {
        if (current.generation != lease.generation || current.holder != lease.holder)
            return fail(QString("Another Paddock has taken over %1, so this one stopped.").arg(lease.name));
        return {};
    });
}

Result<> renewLease(Database &database, const Lease &lease)
{
    return changeLeases(database, [&] {
        return checkLease(database, lease).and_then([&] {
            return database.run("UPDATE leases SET expires_at = ? WHERE name = ?",
                                {nextExpiry(), lease.name});
        });
    });
}

Result<> releaseLease(Database &database, const Lease &lease)
{
    return changeLeases(database, [&] {
        return database.run("UPDATE leases SET holder = '', expires_at = 0 WHERE name = ? AND generation = ?",
                            {lease.name, lease.generation});
    });
}

} // namespace paddock
