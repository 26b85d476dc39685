#include "core/exchange/ImportWriter.h"

#include "base/LazySync.h"
#include "base/Log.h"
#include "base/System.h"
#include "core/exchange/PaddockJson.h"

#include <thread>

namespace paddock {

namespace {

constexpr qsizetype batchBytes = 1 << 20;
constexpr qsizetype bytesForRow = 2000; // it takes about as long to write

} // namespace

ImportWriter::ImportWriter(Journal &journal, const Settings &settings)
    : m_journal(journal), m_thread{.id = randomId(), .settings = settings}
{
}

void ImportWriter::add(const Event &event, const QJsonObject &exchange)
{
    if (!m_state)
        return;
    const Result<Exchange> restored = restoreExchange(exchange, m_lastRequest);
    if (restored)
        m_lastRequest = restored->request;
    else if (!exchange.isEmpty() && !warnings.contains(restored.error().message))
        warnings.append(restored.error().message);
    m_batch.append({event, restored ? std::optional(*restored) : std::nullopt});
    m_batchBytes += bytesForRow + jsonText(event.data).size() +
                    (restored ? restored->request.size() / 8 + restored->response.size() : 0);
    if (m_batchBytes < batchBytes)
        return;
    m_state = withLazySync(m_journal.database(), [this] { return write(false); });
    std::this_thread::sleep_for(Database::longestNap); // SQLite keeps no queue of those who wait
}

Result<> ImportWriter::write(bool isLast)
{
    Database &database = m_journal.database();
    if (!m_lease) {
        m_thread.createdAt = m_batch.first().first.time;
        const auto lease = acquireLease(database, m_thread.id);
        if (auto added = lease.and_then([&](const Lease &) { return m_journal.addThread(m_thread); }); !added)
            return added;
        m_lease = *lease;
    }
    const auto setHead = [&](qint64 head) {
        return database.run("UPDATE threads SET head = ? WHERE id = ?", {head, m_thread.id});
    };
    qint64 head = m_thread.head;
    m_batchBytes = 0;
    const Result<> written = database.transaction([&] {
        Result<> done = renewLease(database, *m_lease).and_then([&] { return setHead(head); });
        for (const auto &[event, exchange] : std::exchange(m_batch, {})) {
            if (done)
                done = m_journal.append(m_thread.id, event, exchange ? &*exchange : nullptr)
                           .map([&](const Event &stored) { head = stored.id; });
        }
        return done.and_then([&] { return setHead(isLast ? head : 0); }).and_then([&] {
            return database.run("DELETE FROM pending WHERE thread = ?", {m_thread.id});
        });
    });
    return written.map([&] { m_thread.head = head; });
}

Result<Thread> ImportWriter::finish(const QString &title)
{
    return m_state.and_then([this] { return write(true); })
        .and_then([&] { return title.isEmpty() ? success() : m_journal.rename(m_thread.id, title); })
        .and_then([this] { return releaseLease(m_journal.database(), *m_lease); })
        .and_then([this] { return m_journal.thread(m_thread.id); });
}

// Its events are left to gc.
void ImportWriter::discard()
{
    if (m_lease)
        logFailure(logJournal(), m_journal.deleteThread(m_thread.id));
}

} // namespace paddock
