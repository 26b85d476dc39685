#include "base/Database.h"
#include "base/Suspension.h"

#include <QFileInfo>
#include <QScopeGuard>
#include <QUrl>
#include <fcntl.h>
#include <sqlite3.h>
#include <sys/file.h>
#include <unistd.h>

namespace paddock {

namespace {

constexpr int busyTimeoutMs = 20'000;

// A lock on the folder says that a compaction is under way. Opening the file itself would drop SQLite's
// locks.
int openFolderOf(const QString &path)
{
    return ::open(QFile::encodeName(QFileInfo(path).absolutePath()), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

void bindValue(sqlite3_stmt *statement, int index, const Database::Value &value)
{
    if (const auto *number = std::get_if<qint64>(&value)) {
        sqlite3_bind_int64(statement, index, *number);
    } else if (const auto *text = std::get_if<QString>(&value)) {
        const QByteArray utf8 = text->toUtf8();
        sqlite3_bind_text64(statement, index, utf8.constData(), utf8.size(), SQLITE_TRANSIENT, SQLITE_UTF8);
    } else if (const auto *bytes = std::get_if<QByteArray>(&value)) {
        sqlite3_bind_blob64(statement, index, bytes->constData(), bytes->size(), SQLITE_STATIC);
    }
}

QString adviceFor(int code)
{
    switch (code) {
    case SQLITE_FULL:
    case SQLITE_IOERR:
        return "Check that its disk has free space, then try again. What was stored before is safe.";
    case SQLITE_READONLY:
    case SQLITE_CANTOPEN:
    case SQLITE_PERM:
        return "Make its folder writable, or set PADDOCK_HOME to another one.";
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB:
        return "The file is damaged and was left as it is. Restore it from a backup, try sqlite3's "
               "\".recover\", or move it away to start afresh.";
    case SQLITE_BUSY:
        return "Another program keeps it locked. Close that, then try again.";
    default:
        return {};
    }
}

} // namespace

qint64 Database::Row::integer(int column) const
{
    return sqlite3_column_int64(m_statement, column);
}

QString Database::Row::text(int column) const
{
    return QString::fromUtf8(bytes(column));
}

QByteArray Database::Row::bytes(int column) const
{
    const auto *data = static_cast<const char *>(sqlite3_column_blob(m_statement, column));
    return {data, sqlite3_column_bytes(m_statement, column)};
}

Result<std::unique_ptr<Database>> Database::open(const QString &path)
{
    std::unique_ptr<Database> database(new Database);
    database->m_path = path;
    // Even a reader makes files beside the database, unless they are there or nothing can change.
    const bool isReadOnly =
        QFileInfo::exists(path) && access(QFile::encodeName(QFileInfo(path).path()), W_OK) != 0;
    const QByteArray address = "file:" + QUrl::toPercentEncoding(path, "/") +
                               (isReadOnly && QFileInfo(path + "-wal").size() == 0 ? "?immutable=1" : "");
    const int flags = SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX |
                      (isReadOnly ? SQLITE_OPEN_READONLY : SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE);
    if (sqlite3_open_v2(address.constData(), &database->m_connection, flags, nullptr) != SQLITE_OK)
        return fail(database->lastError());
    sqlite3_busy_handler(
        database->m_connection,
        [](void *self, int attempts) -> int { return static_cast<Database *>(self)->awaitLock(attempts); },
        database.get());

    // Switching a new file to WAL does not wait for another process that is doing the same.
    Result<> ready;
    for (int waited = 0; !isReadOnly && waited < busyTimeoutMs; waited += sqlite3_sleep(5)) {
        ready = database->runScript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;");
        if (ready || ready.error().kind != Error::Kind::Busy)
            break;
    }
    if (!ready)
        return fail(ready.error());
    return database;
}

Database::~Database()
{
    const HoldsSharedLock locking; // the last connection moves the log into the file
    for (sqlite3_stmt *statement : std::as_const(m_idleStatements))
        sqlite3_finalize(statement);
    sqlite3_close(m_connection);
}

Result<> Database::run(const char *sql, Values values, const std::function<void(const Row &)> &eachRow)
{
    // Taken out of the cache while in use, since eachRow may run the same SQL.
    sqlite3_stmt *statement = m_idleStatements.take(sql);
    if (!statement && sqlite3_prepare_v2(m_connection, sql, -1, &statement, nullptr) != SQLITE_OK)
        return fail(lastError());
    std::optional<HoldsSharedLock> locking;
    if (!sqlite3_stmt_readonly(statement))
        locking.emplace();
    const auto putBack = qScopeGuard([&] {
        sqlite3_reset(statement);
        sqlite3_clear_bindings(statement);
        sqlite3_finalize(std::exchange(m_idleStatements[sql], statement));
    });

    int index = 0;
    for (const Value &value : values)
        bindValue(statement, ++index, value);

    int status = SQLITE_OK;
    while ((status = sqlite3_step(statement)) == SQLITE_ROW) {
        if (eachRow)
            eachRow(Row(statement));
    }
    if (status != SQLITE_DONE)
        return fail(lastError());
    return {};
}

Result<qint64> Database::integer(const char *sql, Values values)
{
    std::optional<qint64> first;
    return run(sql, values, [&](const Row &row) { first = first.value_or(row.integer(0)); }).map([&] {
        return first.value_or(0);
    });
}

Result<> Database::runScript(const QByteArray &sql)
{
    const HoldsSharedLock locking;
    if (sqlite3_exec(m_connection, sql.constData(), nullptr, nullptr, nullptr) != SQLITE_OK)
        return fail(lastError());
    return {};
}

Result<> Database::transaction(const std::function<Result<>()> &body)
{
    if (!sqlite3_get_autocommit(m_connection))
        return body();

    const HoldsSharedLock locking;
    auto result = run("BEGIN IMMEDIATE").and_then(body).and_then([this] { return run("COMMIT"); });
    if (!sqlite3_get_autocommit(m_connection))
        std::ignore = run("ROLLBACK");
    if (result && m_afterCommit)
        m_afterCommit();
    return result;
}

Result<> Database::checkStillThere() const
{
    int hasMoved = 0;
    sqlite3_file_control(m_connection, "main", SQLITE_FCNTL_HAS_MOVED, &hasMoved);
    return hasMoved
               ? fail(m_path +
                      " has been deleted or moved, so nothing more can be recorded. Start Paddock again.")
               : success();
}

// False when it is time to give up.
bool Database::awaitLock(int attempts)
{
    constexpr int napsPerLook = 40;
    const auto isAnotherCompacting = [this] {
        const int folder = openFolderOf(m_path);
        const auto unlock = qScopeGuard([folder] { ::close(folder); });
        return !m_isCompacting && flock(folder, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    };
    const bool looks = attempts % napsPerLook == napsPerLook - 1;
    if (attempts == 0 || (looks && isAnotherCompacting()))
        m_patience.setRemainingTime(busyTimeoutMs);
    if (looks) {
        for (const char *suffix : {"", "-shm"})
            nudgeHoldersOf((m_path + suffix).toStdString());
    }
    sqlite3_sleep(std::min(attempts + 1, int(longestNap.count())));
    return !m_patience.hasExpired();
}

Result<> Database::compact(const std::function<Result<>()> &prepare)
{
    const int folder = openFolderOf(m_path);
    const auto unlock = qScopeGuard([folder] { ::close(folder); });
    flock(folder, LOCK_EX);
    m_isCompacting = true;
    const Result<> rewritten = transaction(prepare).and_then([this] { return runScript("VACUUM"); });
    // Also after a failure, when the log may be what fills the disk.
    const Result<> emptied = emptyLog();
    m_isCompacting = false;
    return rewritten ? emptied : rewritten;
}

Result<> Database::emptyLog()
{
    // It does not wait for another connection's checkpoint, as it does for readers and writers.
    for (const QDeadlineTimer deadline(busyTimeoutMs);; sqlite3_sleep(5)) {
        const int status =
            sqlite3_wal_checkpoint_v2(m_connection, nullptr, SQLITE_CHECKPOINT_TRUNCATE, nullptr, nullptr);
        if (status == SQLITE_OK)
            return {};
        if (status != SQLITE_BUSY || deadline.hasExpired())
            return fail(lastError());
    }
}

Error Database::lastError() const
{
    const int code = sqlite3_errcode(m_connection);
    return {QString("Cannot use the database %1: %2. %3")
                .arg(m_path, QString::fromUtf8(sqlite3_errmsg(m_connection)), adviceFor(code))
                .trimmed(),
            code == SQLITE_BUSY ? Error::Kind::Busy : Error::Kind::Failed};
}

} // namespace paddock
