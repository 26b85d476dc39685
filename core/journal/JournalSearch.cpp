// The part of Journal that searches. A search brings the index up to date, so a step never pays for it.
#include "base/LazySync.h"
#include "core/journal/Journal.h"

#include <QSet>
#include <thread>

namespace paddock {

namespace {

void collectText(const QJsonValue &value, QStringList &texts)
{
    if (value.isString())
        texts.append(value.toString());
    for (const QJsonValue item : value.toArray())
        collectText(item, texts);
    for (const QJsonValue item : value.toObject())
        collectText(item, texts);
}

QString searchableText(const QJsonObject &data)
{
    QStringList texts{data["text"].toString(), data["output"].toString()};
    for (const QJsonValue call : data["tool_calls"].toArray())
        collectText(call["input"], texts);
    return texts.join('\n').trimmed();
}

// Gives the share of the events that is indexed by now; nothing once there was none to add. Batches are
// small, since running threads wait for the write lock.
Result<std::optional<int>> indexBatch(Database &database)
{
    constexpr qsizetype batchLength = 200'000;
    QList<std::pair<qint64, QString>> batch;
    qsizetype length = 0;
    const auto read = database.run(
        "SELECT id, data FROM events "
        "WHERE id > coalesce((SELECT rowid FROM search ORDER BY rowid DESC LIMIT 1), 0) "
        "AND type IN ('prompt', 'assistant', 'tool_result') ORDER BY id LIMIT 50",
        {}, [&](const Database::Row &row) {
            if (length > batchLength)
                return;
            batch.append(
                {row.integer(0), searchableText(parseJson(row.bytes(1)).value_or(QJsonValue()).toObject())});
            length += batch.last().second.size();
        });
    if (!read || batch.isEmpty())
        return read.map([] { return std::optional<int>(); });
    const auto addAll = [&] {
        Result<> added;
        for (const auto &entry : std::as_const(batch)) {
            added = added.and_then([&] {
                return database.run(
                    "INSERT OR REPLACE INTO search(rowid, text) SELECT id, ? FROM events WHERE id = ?",
                    {entry.second, entry.first});
            });
        }
        return added;
    };
    return withLazySync(database, [&] { return database.transaction(addAll); })
        .and_then(
            [&] { return database.integer("SELECT 100 * ? / max(id) FROM events", {batch.last().first}); })
        .map([](qint64 percent) { return std::optional(int(percent)); });
}

Result<> updateIndex(Database &database, const std::function<void(int)> &progress)
{
    using namespace std::chrono_literals;
    QDeadlineTimer nextReport(1s);
    for (QDeadlineTimer turn(30ms);;) {
        const auto percent = indexBatch(database);
        if (!percent || !*percent)
            return succeeded(percent);
        if (progress && nextReport.hasExpired()) {
            nextReport.setRemainingTime(1s);
            progress(**percent);
        }
        if (turn.hasExpired()) {
            std::this_thread::sleep_for(Database::longestNap); // SQLite keeps no queue of those who wait
            turn.setRemainingTime(30ms);
        }
    }
}

// Each word becomes a quoted prefix, so that nothing typed is read as query syntax.
QString matchExpression(const QString &words)
{
    QStringList phrases;
    for (QString word : words.simplified().split(' ', Qt::SkipEmptyParts))
        phrases.append('"' + word.remove(QChar::Null).replace('"', "\"\"") + "\"*");
    return phrases.join(' ');
}

// Maps each event of a conversation to the newest thread that reaches it.
Result<> mapToThreads(Database &database, const QString &conversation, QHash<qint64, QString> &threadOf)
{
    return database.run(
        "WITH RECURSIVE reached(id, thread, updated) AS (SELECT head, id, updated_at FROM threads "
        "  WHERE conversation = ? UNION ALL "
        "  SELECT parent, thread, updated FROM events JOIN reached USING(id) WHERE parent < id) "
        "SELECT id, thread, max(updated) FROM reached GROUP BY id",
        {conversation}, [&](const Database::Row &row) { threadOf.insert(row.integer(0), row.text(1)); });
}

} // namespace

Result<QList<SearchHit>> Journal::search(const QString &words, int limit,
                                         const std::function<void(int percent)> &progress)
{
    QList<SearchHit> hits;
    const QString expression = matchExpression(words);
    if (expression.isEmpty())
        return hits;

    if (const Result<> indexed = updateIndex(*m_database, progress); !indexed)
        return fail(indexed.error());

    QSet<QString> mapped;
    QHash<qint64, QString> threadOf;
    Result<> found;
    return m_database
        ->run("SELECT search.rowid, conversation, snippet(search, 0, '', '', '…', 14) FROM search "
              "JOIN events ON id = search.rowid WHERE search MATCH ?1 AND +search.rowid IN ("
              "  SELECT id FROM search JOIN events ON id = search.rowid WHERE search MATCH ?1 "
              "  ORDER BY row_number() OVER (PARTITION BY conversation ORDER BY id DESC), id DESC LIMIT ?2) "
              "ORDER BY search.rowid DESC",
              {expression, qint64(limit)},
              [&](const Database::Row &row) {
                  if (const QString conversation = row.text(1); found && !mapped.contains(conversation)) {
                      mapped.insert(conversation);
                      found = mapToThreads(*m_database, conversation, threadOf);
                  }
                  if (const QString thread = threadOf.value(row.integer(0)); !thread.isEmpty())
                      hits.append({thread, row.integer(0), row.text(2).simplified()});
              })
        .and_then([&] { return found; })
        .map([&] { return hits; });
}

} // namespace paddock
