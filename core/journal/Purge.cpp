#include "core/journal/Purge.h"

#include "base/Json.h"
#include "core/config/Passwords.h"

namespace paddock {

namespace {

// The first release stored them with the thread.
Result<> maskPasswords(Database &database)
{
    QList<std::pair<QString, QString>> masked;
    Result<> done = database.run(
        "SELECT id, settings FROM threads WHERE settings LIKE '%@%'", {}, [&](const Database::Row &row) {
            const QJsonValue before = parseJson(row.bytes(1)).value_or(QJsonValue());
            if (const QJsonValue after = holdPasswords(before, PasswordSource::Stored); after != before)
                masked.emplace_back(row.text(0), QString::fromUtf8(jsonText(after)));
        });
    for (const auto &thread : std::as_const(masked)) {
        done = done.and_then([&] {
            return database.run("UPDATE threads SET settings = ? WHERE id = ?",
                                {thread.second, thread.first});
        });
    }
    return done;
}

} // namespace

// An import has a lease and no head until it is whole.
Result<> deleteOrphanRows(Database &database)
{
    return database.transaction([&] {
        return database.runScript(
            "DELETE FROM events WHERE conversation NOT IN (SELECT conversation FROM threads WHERE head != 0 "
            "OR id IN "
            "  (SELECT name FROM leases WHERE holder != '' AND expires_at > 1000 * unixepoch()));"
            "DELETE FROM exchanges WHERE event NOT IN (SELECT id FROM events);"
            "DELETE FROM search WHERE rowid NOT IN (SELECT id FROM events);"
            "DELETE FROM pending WHERE thread NOT IN (SELECT id FROM threads);"
            "DELETE FROM mailbox WHERE thread NOT IN (SELECT id FROM threads);");
    });
}

Result<qint64> unusedBytes(Database &database)
{
    return database.integer("SELECT freelist_count * page_size FROM pragma_freelist_count, pragma_page_size");
}

Result<> purgeDeleted(Database &database)
{
    return database.compact([&] {
        // The index keeps a deleted row's words, and writes them once more to mark them as deleted.
        return deleteOrphanRows(database).and_then([&] { return maskPasswords(database); }).and_then([&] {
            return database.run("INSERT INTO search(search) VALUES ('rebuild')");
        });
    });
}

} // namespace paddock
