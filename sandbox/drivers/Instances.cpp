#include "sandbox/drivers/Instances.h"

#include "base/Database.h"
#include "base/System.h"

#include <QCryptographicHash>

namespace paddock {

namespace {

// A clean-up command that fails this often will never work, most likely because the instance is gone.
constexpr int maxRemovalAttempts = 5;

struct InstanceDetail {
    QString fingerprint; // empty until the instance is whole
    HostCommand remove;
    int failedRemovals = 0;

    PADDOCK_FIELDS(fingerprint, remove, failedRemovals)
};

struct InstanceRow {
    QString name;
    QString owner;
    InstanceDetail detail;
};

QString detailText(const InstanceDetail &detail)
{
    return QString::fromUtf8(jsonText(toJson(detail)));
}

// On a worker, since another process may hold the write lock.
Task<Result<>> inTransaction(QString path, std::function<Result<>(Database &)> body)
{
    if (path.isEmpty())
        co_return success();
    co_return co_await onWorker([&] {
        return Database::open(path).and_then([&](const std::unique_ptr<Database> &database) {
            return database->transaction([&] { return body(*database); });
        });
    });
}

// Makes this process the holder of every instance whose own has died.
Task<Result<QList<InstanceRow>>> claimOrphans(QString path)
{
    QList<InstanceRow> orphans;
    const Result<> claimed = co_await inTransaction(path, [&](Database &database) {
        Result<> done = database.run(
            "SELECT name, owner, holder, detail FROM instances", {}, [&](const Database::Row &row) {
                if (!isProcessAlive(row.text(2)))
                    orphans.append(
                        {row.text(0), row.text(1),
                         fromJson<InstanceDetail>(parseJson(row.text(3).toUtf8()).value_or(QJsonValue()))});
            });
        for (const InstanceRow &row : std::as_const(orphans)) {
            if (done)
                done = database.run("UPDATE instances SET holder = ? WHERE name = ?",
                                    {thisProcessIdentity(), row.name});
        }
        return done;
    });
    co_return claimed.map([&] { return orphans; });
}

Task<Result<>> runIfGiven(HostCommand command, Cancel cancel = {},
                          std::chrono::seconds patience = std::chrono::minutes(2))
{
    if (command.program.isEmpty())
        co_return success();
    co_return succeeded(co_await runOnHost(command, cancel, {}, patience));
}

// An instance that cannot be removed now stays on record, with no holder, for a later try.
Task<Result<>> removeInstance(QString path, QString name, InstanceDetail detail)
{
    const Result<> removed = co_await runIfGiven(detail.remove);
    const Result<> recorded = co_await inTransaction(path, [&](Database &database) {
        if (removed || ++detail.failedRemovals >= maxRemovalAttempts)
            return database.run("DELETE FROM instances WHERE name = ?", {name});
        detail.fingerprint.clear();
        return database.run("UPDATE instances SET holder = '', detail = ? WHERE name = ?",
                            {detailText(detail), name});
    });
    if (!removed)
        co_return fail(
            QString("Cannot remove the sandbox instance %1: %2").arg(name, removed.error().message));
    co_return recorded;
}

} // namespace

Instance::Instance(QString database, QString owner, QString driver)
    : m_database(std::move(database)), m_owner(std::move(owner)), m_driver(std::move(driver))
{
}

Task<Result<bool>> Instance::obtain(QString settings,
                                    std::function<InstanceRecipe(const QString &)> recipeFor, Cancel cancel)
{
    const QString fingerprint =
        QCryptographicHash::hash((m_driver + '\n' + settings).toUtf8(), QCryptographicHash::Sha256).toHex();
    if (fingerprint != m_fingerprint)
        co_await remove();
    m_fingerprint = fingerprint;

    if (m_name.isEmpty()) {
        const auto orphans = co_await claimOrphans(m_database);
        if (!orphans)
            co_return fail(orphans.error());
        for (const InstanceRow &orphan : *orphans) {
            if (m_name.isEmpty() && orphan.owner == m_owner && orphan.detail.fingerprint == fingerprint)
                m_name = orphan.name;
            else
                std::ignore = co_await removeInstance(m_database, orphan.name, orphan.detail);
        }
    }
    const bool reused = !m_name.isEmpty();
    if (!reused)
        m_name = "paddock-" + randomId();
    const InstanceRecipe recipe = recipeFor(m_name);
    m_remove = recipe.remove;
    if (!reused)
        co_return (co_await create(recipe, cancel)).map([] { return false; });
    // If the instance has vanished, starting the guest fails too, and a new one is made then.
    std::ignore = co_await runIfGiven(recipe.reset, cancel);
    co_return true;
}

Task<Result<>> Instance::create(InstanceRecipe recipe, Cancel cancel)
{
    const auto record = [this](const QString &fingerprint) {
        return inTransaction(m_database, [this, fingerprint](Database &database) {
            return database.run("INSERT OR REPLACE INTO instances (name, owner, driver, holder, detail) "
                                "VALUES (?, ?, ?, ?, ?)",
                                {m_name, m_owner.isNull() ? QString("") : m_owner, m_driver,
                                 thisProcessIdentity(), detailText({fingerprint, m_remove})});
        });
    };
    Result<> done = co_await record({});
    if (done)
        done = co_await runIfGiven(recipe.create, cancel, recipe.patience);
    co_return done ? co_await record(m_fingerprint) : done;
}

Task<> Instance::remove()
{
    if (!m_name.isEmpty()) // one that stays keeps its row, and is found again as an orphan
        std::ignore = co_await removeInstance(m_database, std::exchange(m_name, {}), {.remove = m_remove});
}

Task<Result<int>> removeOrphanInstances(QString database)
{
    const auto orphans = co_await claimOrphans(database);
    if (!orphans)
        co_return fail(orphans.error());
    Result<int> count = static_cast<int>(orphans->size());
    for (const InstanceRow &orphan : *orphans) {
        if (const Result<> removed = co_await removeInstance(database, orphan.name, orphan.detail); !removed)
            count = fail(removed.error());
    }
    co_return count;
}

} // namespace paddock
