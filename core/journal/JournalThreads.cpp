// The part of Journal that keeps the table of threads.
#include "base/System.h"
#include "core/config/Passwords.h"
#include "core/journal/Journal.h"
#include "sandbox/lifecycle/Leases.h"

namespace paddock {

namespace {

Thread threadFrom(Database &database, const Database::Row &row)
{
    Thread thread{row.text(0),
                  row.text(1),
                  row.text(2),
                  row.text(3),
                  fromJson<Settings>(parseJson(row.bytes(4)).value_or(QJsonValue())),
                  row.integer(5),
                  row.integer(6),
                  row.integer(7),
                  fromJson<ThreadStatus>(row.text(8))};
    // The first release stored it.
    thread.settings.model.baseUrl = holdPassword(thread.settings.model.baseUrl, PasswordSource::Stored);
    if (thread.status == ThreadStatus::Running && !readLease(database, thread.id).value_or(Lease()).isHeld())
        thread.status = ThreadStatus::Stopped;
    if (thread.status != ThreadStatus::Running && row.integer(9))
        thread.status = ThreadStatus::Paused;
    return thread;
}

Result<QList<Thread>> readThreads(Database &database, const char *sql, Database::Values values)
{
    QList<Thread> threads;
    return database
        .run(sql, values, [&](const Database::Row &row) { threads.append(threadFrom(database, row)); })
        .map([&] { return threads; });
}

} // namespace

#define SELECT_THREADS                                                                                       \
    "SELECT id, conversation, parent, title, settings, head, created_at, updated_at, status, "               \
    "EXISTS (SELECT 1 FROM pending WHERE thread = threads.id) FROM threads "

Result<Thread> Journal::thread(const QString &idOrPrefix)
{
    return readThreads(*m_database, SELECT_THREADS "WHERE id >= ?1 AND id < ?1 || x'ff' AND ?1 != '' LIMIT 2",
                       {idOrPrefix.trimmed().toLower()})
        .and_then([&](const QList<Thread> &found) -> Result<Thread> {
            if (found.isEmpty())
                return fail(
                    QString("There is no thread \"%1\". `paddock threads` lists them.").arg(idOrPrefix),
                    Error::Kind::NotFound);
            if (found.size() > 1 && found.first().id != idOrPrefix)
                return fail(
                    QString("Several threads start with \"%1\". Give more of the id.").arg(idOrPrefix),
                    Error::Kind::Usage);
            return found.first();
        });
}

Result<QList<Thread>> Journal::threads()
{
    return readThreads(*m_database, SELECT_THREADS "WHERE head != 0 ORDER BY updated_at DESC, head DESC", {});
}

#undef SELECT_THREADS

Result<> Journal::addThread(const Thread &thread)
{
    const qint64 created = thread.createdAt ? thread.createdAt : now();
    const ThreadStatus status =
        thread.status == ThreadStatus::Running ? ThreadStatus::Stopped : thread.status;
    return m_database->transaction([&] {
        return m_database
            ->run("INSERT INTO threads VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                  {thread.id, thread.conversation.isEmpty() ? thread.id : thread.conversation, thread.parent,
                   thread.title, QString::fromUtf8(jsonText(toJson(thread.settings))), thread.head, created,
                   std::max(created, thread.updatedAt), nameOf(status)})
            .and_then(
                [&] { return thread.head ? indexPendingInterrupts(thread.id, thread.head) : success(); });
    });
}

Result<> Journal::saveSettings(const QString &thread, const Settings &settings)
{
    return m_database->transaction([&] {
        return m_database->run("UPDATE threads SET settings = ? WHERE id = ?",
                               {QString::fromUtf8(jsonText(toJson(settings))), thread});
    });
}

Result<> Journal::markRunning(const QString &thread)
{
    return m_database->transaction(
        [&] { return m_database->run("UPDATE threads SET status = 'running' WHERE id = ?", {thread}); });
}

Result<> Journal::markStopped(const QString &thread)
{
    return m_database->transaction([&] {
        return m_database->run("UPDATE threads SET status = 'stopped' WHERE id = ? AND status = 'running'",
                               {thread});
    });
}

Result<> Journal::rename(const QString &thread, const QString &title)
{
    return m_database->transaction([&] {
        return m_database->run("UPDATE threads SET title = ? WHERE id = ?", {title.simplified(), thread});
    });
}

Result<> Journal::deleteThread(const QString &thread)
{
    const auto deleteUnreached = [&](const Thread &gone) {
        QList<qint64> ids;
        Result<> deleted = m_database->run(
            "WITH RECURSIVE reached(id) AS (SELECT head FROM threads WHERE conversation = ?1 AND id != ?2 "
            "  UNION SELECT parent FROM events JOIN reached USING(id)) "
            "DELETE FROM events WHERE conversation = ?1 AND id NOT IN reached RETURNING id",
            {gone.conversation, gone.id}, [&](const Database::Row &row) { ids.append(row.integer(0)); });
        for (const qint64 id : std::as_const(ids)) {
            for (const char *sql :
                 {"DELETE FROM exchanges WHERE event = ?", "DELETE FROM search WHERE rowid = ?"})
                deleted = deleted.and_then([&] { return m_database->run(sql, {id}); });
        }
        return deleted;
    };
    return m_database->transaction([&] {
        return this->thread(thread).and_then([&](const Thread &gone) {
            Result<> deleted = gone.head == 0 ? success() : deleteUnreached(gone);
            for (const char *sql :
                 {"DELETE FROM pending WHERE thread = ?", "DELETE FROM mailbox WHERE thread = ?",
                  "DELETE FROM leases WHERE name = ?", "DELETE FROM threads WHERE id = ?"})
                deleted = deleted.and_then([&] { return m_database->run(sql, {gone.id}); });
            return deleted;
        });
    });
}

} // namespace paddock
