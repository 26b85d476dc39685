// The part of Journal that searches. A search brings the index up to date, so a step never pays for it.
#include "core/journal/Journal.h"

#include <QSet>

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

// True when there was anything to add. Batches are small, since running threads wait for the write lock.
Result<bool> indexBatch(Database &database)
{
    QList<std::pair<qint64, QString>> batch;
    const auto read = database.run(
        "SELECT id, data FROM events "
        "WHERE id > coalesce((SELECT rowid FROM search ORDER BY rowid DESC LIMIT 1), 0) "
        "AND type IN ('prompt', 'assistant', 'tool_result') ORDER BY id LIMIT 200",
        {}, [&](const Database::Row &row) {
            batch.append(
                {row.integer(0), searchableText(parseJson(row.bytes(1)).value_or(QJsonValue()).toObject())});
        });
    if (!read || batch.isEmpty())
        return read.map([] { return false; });
    return database
        .transaction([&] {
            Result<> added;
            for (const auto &entry : std::as_const(batch)) {
                added = added.and_then([&] {
                    return database.run(
                        "INSERT OR REPLACE INTO search(rowid, text) SELECT id, ? FROM events WHERE id = ?",
                        {entry.second, entry.first});
                });
            }
            return added;
        })
        .map([] { return true; });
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

Result<QList<SearchHit>> Journal::search(const QString &words, int limit)
{
    QList<SearchHit> hits;
    const QString expression = matchExpression(words);
    if (expression.isEmpty())
        return hits;

    Result<bool> more = true;
    while (more && *more)
        more = indexBatch(*m_database);
    if (!more)
        return fail(more.error());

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
