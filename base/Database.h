#pragma once

#include "base/Result.h"

#include <QDeadlineTimer>
#include <QHash>
#include <functional>
#include <memory>
#include <variant>

struct sqlite3;
struct sqlite3_stmt;

namespace paddock {

// One SQLite connection, for one thread. Every commit is on disk when it returns.
class Database {
public:
    using Value = std::variant<std::nullptr_t, qint64, QString, QByteArray>;
    using Values = std::initializer_list<Value>;

    // One who waits for the write lock looks at least this often.
    static constexpr std::chrono::milliseconds longestNap{5};

    class Row {
    public:
        explicit Row(sqlite3_stmt *statement) : m_statement(statement) {}
        qint64 integer(int column) const;
        QString text(int column) const;
        QByteArray bytes(int column) const;

    private:
        sqlite3_stmt *m_statement;
    };

    static Result<std::unique_ptr<Database>> open(const QString &path);
    ~Database();
    Q_DISABLE_COPY_MOVE(Database)

    // Runs one statement. `sql` must be a literal: its compiled form is cached by address.
    Result<> run(const char *sql, Values values = {}, const std::function<void(const Row &)> &eachRow = {});
    // The first column of the first row, or 0 when there is none.
    Result<qint64> integer(const char *sql, Values values = {});
    Result<> runScript(const QByteArray &sql);

    // Takes the write lock, and commits if the body succeeds. One inside another joins it.
    Result<> transaction(const std::function<Result<>()> &body);

    // Runs `prepare`, then rewrites the file and empties its log, so that nothing deleted is left in either.
    // Other connections wait for as long as that takes.
    Result<> compact(const std::function<Result<>()> &prepare);

    // SQLite would go on writing to a file that has been deleted.
    Result<> checkStillThere() const;

    void setAfterCommit(std::function<void()> function) { m_afterCommit = std::move(function); }

    const QString &path() const { return m_path; }

private:
    Database() = default;
    Error lastError() const;
    bool awaitLock(int attempts);
    Result<> emptyLog();

    QString m_path;
    std::function<void()> m_afterCommit;
    QDeadlineTimer m_patience;
    bool m_isCompacting = false;
    sqlite3 *m_connection = nullptr;
    QHash<const void *, sqlite3_stmt *> m_idleStatements;
};

} // namespace paddock
