#include "core/journal/Schema.h"

#include <array>

namespace paddock {

namespace {

// Entry n takes a database from version n to n + 1. Released entries never change: add another.
constexpr std::array migrations{R"(
CREATE TABLE threads(
    id TEXT PRIMARY KEY, conversation TEXT NOT NULL, parent TEXT NOT NULL, title TEXT NOT NULL,
    settings TEXT NOT NULL, head INTEGER NOT NULL, created_at INTEGER NOT NULL, updated_at INTEGER NOT NULL,
    status TEXT NOT NULL) WITHOUT ROWID;
-- The outline comes before the data, so that reading it does not touch the data's overflow pages.
CREATE TABLE events(
    id INTEGER PRIMARY KEY AUTOINCREMENT, parent INTEGER NOT NULL, conversation TEXT NOT NULL,
    time INTEGER NOT NULL, type TEXT NOT NULL, outline BLOB, data BLOB NOT NULL);
CREATE TABLE exchanges(
    event INTEGER PRIMARY KEY, base INTEGER NOT NULL, prefix INTEGER NOT NULL, suffix INTEGER NOT NULL,
    middle BLOB NOT NULL, response BLOB NOT NULL);
CREATE TABLE pending(
    thread TEXT, interrupt TEXT, event INTEGER NOT NULL, PRIMARY KEY(thread, interrupt)) WITHOUT ROWID;
CREATE TABLE mailbox(id INTEGER PRIMARY KEY, thread TEXT NOT NULL, answer BLOB);
CREATE TABLE leases(
    name TEXT PRIMARY KEY, generation INTEGER NOT NULL, holder TEXT NOT NULL,
    expires_at INTEGER NOT NULL) WITHOUT ROWID;
CREATE TABLE instances(
    name TEXT PRIMARY KEY, owner TEXT NOT NULL, driver TEXT NOT NULL, holder TEXT NOT NULL,
    detail TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE tool_storage(scope TEXT, key TEXT, value TEXT NOT NULL, PRIMARY KEY(scope, key));
CREATE VIRTUAL TABLE search USING fts5(text);
)"};

Result<qint64> storedVersion(Database &database)
{
    return database.integer("PRAGMA user_version").and_then([&](qint64 version) -> Result<qint64> {
        if (version < 0 || version > std::ssize(migrations))
            return fail(QString("%1 was written by a newer Paddock (format %2; this one reads up to %3). "
                                "Update Paddock, or set PADDOCK_HOME to another folder. Nothing was changed.")
                            .arg(database.path())
                            .arg(version)
                            .arg(migrations.size()));
        return version;
    });
}

} // namespace

Result<> migrate(Database &database)
{
    const auto upgrade = [&](qint64 version) {
        QByteArray script;
        for (size_t step = version; step < migrations.size(); ++step)
            script += migrations.at(step);
        return database.runScript(script + "PRAGMA user_version = " + QByteArray::number(migrations.size()));
    };
    return storedVersion(database).and_then([&](qint64 version) {
        if (version == std::ssize(migrations))
            return success();
        // Read again under the lock: another process may have got there first.
        return database.transaction([&] { return storedVersion(database).and_then(upgrade); });
    });
}

} // namespace paddock
