#include "core/journal/Journal.h"

#include "base/System.h"
#include "core/journal/Doorbell.h"
#include "core/journal/Exchanges.h"
#include "core/journal/Schema.h"
#include "core/text/Text.h"

#include <QDir>

namespace paddock {

namespace {

// From the columns id, parent, time, type, payload, abridged.
Result<Event> eventFrom(const Database::Row &row)
{
    const auto data = parseJson(row.bytes(4));
    if (!data || !data->isObject())
        return fail(QString("Event %1 in the database is damaged. Restore the data folder from a backup; "
                            "other conversations are not affected.")
                        .arg(row.integer(0)));
    return Event{row.integer(0), row.integer(1),   row.integer(2),
                 row.text(3),    data->toObject(), row.integer(5) != 0};
}

Result<> visitEvents(Database &database, const char *sql, Database::Values values,
                     const std::function<void(Event)> &visit)
{
    Result<> sound;
    return database
        .run(sql, values,
             [&](const Database::Row &row) {
                 if (sound)
                     sound = eventFrom(row).map([&](Event event) { visit(std::move(event)); });
             })
        .and_then([&] { return sound; });
}

Database::Value statusAfter(const Event &event)
{
    if (!event.is<event::End>())
        return nullptr;
    switch (event.as<event::End>().reason) {
    case EndReason::Finished:
        return nameOf(ThreadStatus::Idle);
    case EndReason::Paused:
        return nameOf(ThreadStatus::Paused);
    case EndReason::Error:
        return nameOf(ThreadStatus::Failed);
    default:
        return nameOf(ThreadStatus::Stopped);
    }
}

QString titleFrom(const Event &event)
{
    constexpr int maxTitleLength = 80;
    if (!event.is<event::Prompt>())
        return {};
    const QString line = event.data["text"].toString().trimmed().section('\n', 0, 0).simplified();
    return line.size() > maxTitleLength ? headOf(line, maxTitleLength - 1) + "…" : line;
}

Result<> trackInterrupt(Database &database, const QString &thread, const Event &event)
{
    if (event.is<event::Interrupt>())
        return database.run("INSERT OR REPLACE INTO pending VALUES (?, ?, ?)",
                            {thread, event.data["id"].toString(), event.id});
    if (event.is<event::Answer>())
        return database.run("DELETE FROM pending WHERE thread = ? AND interrupt = ?",
                            {thread, event.data["interrupt"].toString()});
    return {};
}

} // namespace

struct Journal::Private {
    Exchanges exchanges;
    Doorbell commits;
};

Journal::Journal(std::unique_ptr<Database> database)
    : m_database(std::move(database)),
      d(new Private{Exchanges(*m_database), Doorbell(m_database->path(), Doorbell::Reason::Commit)})
{
    m_database->setAfterCommit([this] { d->commits.ring(); });
}

Journal::~Journal() = default;

Result<std::unique_ptr<Journal>> Journal::open(const QString &path)
{
    if (const QString folder = QFileInfo(path).path(); !QFileInfo(folder).isDir()) {
        if (!QDir().mkpath(folder))
            return fail(
                QString("Cannot create the data folder %1. Set PADDOCK_HOME to a writable one.").arg(folder));
        QFile::setPermissions(folder, QFile::ReadOwner | QFile::WriteOwner | QFile::ExeOwner);
    }
    auto database = Database::open(path);
    if (!database)
        return fail(database.error());
    if (const auto migrated = migrate(**database); !migrated)
        return fail(migrated.error());
    return std::unique_ptr<Journal>(new Journal(std::move(*database)));
}

Result<Event> Journal::append(const QString &thread, Event event, const Exchange *exchange)
{
    if (event.time == 0)
        event.time = now();
    const Event outline = event.outline();
    event.id = 0;

    const auto insert = [&] {
        return m_database->run(
            "INSERT INTO events(parent, conversation, time, type, outline, data) "
            "SELECT head, conversation, ?, ?, ?, ? FROM threads WHERE id = ? RETURNING id, parent",
            {event.time, event.type, outline.abridged ? Database::Value(jsonText(outline.data)) : nullptr,
             jsonText(event.data), thread},
            [&](const Database::Row &row) {
                event.id = row.integer(0);
                event.parent = row.integer(1);
            });
    };
    const auto advance = [&]() -> Result<> {
        if (event.id == 0)
            return fail(QString("The thread %1 has been deleted.").arg(thread), Error::Kind::NotFound);
        return m_database->run("UPDATE threads SET head = ?, updated_at = ?, status = coalesce(?, status), "
                               "title = iif(title = '', ?, title) WHERE id = ?",
                               {event.id, now(), statusAfter(event), titleFrom(event), thread});
    };
    return m_database
        ->transaction([&] {
            return insert()
                .and_then(advance)
                .and_then([&] { return trackInterrupt(*m_database, thread, event); })
                .and_then([&] { return d->exchanges.store(thread, event, exchange); });
        })
        .map([&] { return event; });
}

Result<> Journal::moveHead(const QString &thread, qint64 head)
{
    return m_database->transaction([&] {
        return m_database
            ->run("UPDATE threads SET head = ?, updated_at = ?, status = 'idle' WHERE id = ?",
                  {head, now(), thread})
            .and_then([&] { return indexPendingInterrupts(thread, head); });
    });
}

Result<> Journal::indexPendingInterrupts(const QString &thread, qint64 head)
{
    Result<> indexed = m_database->run("DELETE FROM pending WHERE thread = ?", {thread});
    const auto walked = walk(head, 0, Detail::Outline, [&](const Event &event) {
        indexed = indexed.and_then([&] { return trackInterrupt(*m_database, thread, event); });
    });
    return walked ? indexed : fail(walked.error());
}

Result<bool> Journal::walk(qint64 head, qint64 after, Detail detail, const std::function<void(Event)> &visit)
{
    // Ids grow along a branch, which also ends the recursion in a damaged database.
#define BRANCH                                                                                               \
    "WITH RECURSIVE branch(id) AS (SELECT ?1 UNION ALL "                                                     \
    "SELECT parent FROM events JOIN branch USING(id) WHERE id > ?2 AND parent < id) "
    if (after != 0) {
        const auto reached = m_database->integer(BRANCH "SELECT min(id) FROM branch", {head, after});
        if (!reached || *reached != after)
            return reached.map([](qint64) { return false; });
    }
    return visitEvents(*m_database,
                       BRANCH "SELECT id, parent, time, type, iif(?3 AND outline NOTNULL, outline, data), "
                              "?3 AND outline NOTNULL FROM events WHERE id IN branch AND id > ?2 ORDER BY id",
                       {head, after, qint64(detail == Detail::Outline)}, visit)
        .map([] { return true; });
#undef BRANCH
}

Result<QList<Event>> Journal::events(const QString &thread, Detail detail)
{
    QList<Event> events;
    return this->thread(thread)
        .and_then([&](const Thread &found) {
            return walk(found.head, 0, detail, [&](Event event) { events.append(std::move(event)); });
        })
        .map([&](bool) { return events; });
}

Result<Event> Journal::event(qint64 id)
{
    Result<Event> found = fail(QString("There is no event %1.").arg(id), Error::Kind::NotFound);
    return visitEvents(*m_database, "SELECT id, parent, time, type, data, 0 FROM events WHERE id = ?", {id},
                       [&](Event event) { found = std::move(event); })
        .and_then([&] { return found; });
}

Result<QList<Event>> Journal::eventsOfType(const char *type)
{
    QList<Event> events;
    return visitEvents(*m_database,
                       "SELECT id, parent, time, type, data, 0 FROM events WHERE type = ? ORDER BY id",
                       {QString(type)}, [&](Event event) { events.append(std::move(event)); })
        .map([&] { return events; });
}

Result<Exchange> Journal::exchange(qint64 event)
{
    return d->exchanges.load(event);
}

Result<QList<PendingInterrupt>> Journal::pendingInterrupts()
{
    QList<PendingInterrupt> pending;
    return m_database
        ->run("SELECT thread, data, time FROM pending CROSS JOIN events ON id = event ORDER BY +id", {},
              [&](const Database::Row &row) {
                  if (const auto data = parseJson(row.bytes(1)))
                      pending.append({row.text(0), fromJson<event::Interrupt>(*data), row.integer(2)});
              })
        .map([&] { return pending; });
}

Result<QList<event::Interrupt>> Journal::pendingInterruptsOf(const QString &thread)
{
    QList<event::Interrupt> pending;
    return visitEvents(*m_database,
                       "SELECT id, parent, time, type, data, 0 FROM pending CROSS JOIN events ON id = event "
                       "WHERE thread = ? ORDER BY +id",
                       {thread}, [&](const Event &event) { pending.append(event.as<event::Interrupt>()); })
        .map([&] { return pending; });
}

} // namespace paddock
