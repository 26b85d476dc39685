#include "sandbox/snapshots/store/Store.h"

#include <algorithm>
#include <thread>
#include <unistd.h>

namespace paddock::snapshots {

namespace {

constexpr size_t appendBatchBytes = 512 << 10;
// Bounds the memory that the first snapshot of a huge tree takes.
constexpr size_t maxUnindexed = 25'000;
constexpr std::chrono::microseconds lockRetry(500);
constexpr int triesPerNudge = 400;

} // namespace

Store::Store(const std::string &folder, FileLock::Mode mode)
    : m_folder(folder),
      m_use(folder + "/use.lock"),
      m_append(folder + "/append.lock"),
      m_catalog(Catalog::of(folder)),
      m_packs(folder)
{
    const std::string useLock = folder + "/use.lock";
    for (int tries = 1;; ++tries) {
        if (mode == FileLock::Mode::Exclusive)
            m_holdsUpOthers.emplace();
        if (m_use.tryLock(mode))
            break;
        m_holdsUpOthers.reset();
        if (tries % triesPerNudge == 0) {
            nudgeHoldersOf(useLock);
            if (const long holder = mode == FileLock::Mode::Exclusive ? suspendedHolderOf(useLock) : 0)
                throw scan::Failure("A suspended Paddock (process " + std::to_string(holder) +
                                    ") is using the snapshots. Let it go on, for example with `fg`, or end "
                                    "it, and try again.");
        }
        std::this_thread::sleep_for(lockRetry);
    }
    locked([] {});
}

void Store::locked(const std::function<void()> &work)
{
    const std::scoped_lock inProcess(m_catalog->mutex);
    const HoldsSharedLock locking;
    for (int tries = 1; !m_append.tryLock(); ++tries) {
        if (tries % triesPerNudge == 0)
            nudgeHoldersOf(m_folder + "/append.lock");
        std::this_thread::sleep_for(lockRetry);
    }
    const std::lock_guard acrossProcesses(m_append, std::adopt_lock);
    m_catalog->catchUp(m_packs);
    work();
}

uint64_t Store::epoch() const
{
    const std::scoped_lock lock(m_catalog->mutex);
    return m_catalog->epoch();
}

std::optional<Store::Found> Store::find(const Hash &hash)
{
    std::unique_lock lock(m_catalog->mutex);
    const std::vector<Location> candidates = m_catalog->candidates(hash);
    lock.unlock();
    for (const Location location : candidates) {
        if (const auto head = m_packs.headAt(location); head && head->hash == hash)
            return Found{location, *head};
    }
    return std::nullopt;
}

bool Store::has(const Hash &hash)
{
    return m_pending.contains(hash) || find(hash);
}

Hash Store::put(std::string_view bytes)
{
    scan::expectWellFormed(bytes.size() <= scan::maxObjectBytes);
    const Hash hash = scan::hashOf(bytes);
    m_needsSync = true; // also for an object that is there: its writer may not have synced it
    if (has(hash))
        return hash;
    m_pending.insert(hash);
    m_rows.push_back({Index::prefixOf(hash), m_records.size()});
    m_records += m_packs.encode(hash, bytes);
    if (m_records.size() >= appendBatchBytes)
        flush();
    return hash;
}

void Store::flush()
{
    if (m_rows.empty())
        return;
    m_pending.clear();
    std::vector<Index::Row> rows = std::exchange(m_rows, {});
    const std::string records = std::exchange(m_records, {});
    locked([&] {
        m_catalog->append(m_packs, records, rows);
        m_unindexed += rows.size();
        if (m_unindexed > maxUnindexed) {
            m_catalog->writeIndex(m_packs);
            m_unindexed = 0;
        }
    });
}

void Store::commit()
{
    flush();
    if (!std::exchange(m_needsSync, false))
        return;
    std::unique_lock lock(m_catalog->mutex);
    const Location end = m_catalog->end();
    const bool isSynced = m_catalog->synced >= end;
    const bool wantsIndexing = m_catalog->wantsIndexing();
    lock.unlock();

    // Others go on appending while this waits for the disk.
    if (!isSynced) {
        m_packs.sync(packOf(end));
        const std::scoped_lock relock(m_catalog->mutex);
        m_catalog->synced = std::max(m_catalog->synced, end);
    }
    if (wantsIndexing) {
        locked([&] {
            if (m_catalog->wantsIndexing())
                m_catalog->writeIndex(m_packs);
        });
    }
}

std::string Store::get(const Hash &hash)
{
    if (m_pending.contains(hash))
        flush();
    std::optional<Found> found = find(hash);
    if (!found) {
        locked([&] { m_catalog->repair(m_packs); });
        found = find(hash);
    }
    if (!found)
        reportDamage(std::nullopt);
    std::optional<std::string> bytes = m_packs.objectAt(found->location, found->head);
    if (!bytes)
        reportDamage(found->location);
    return std::move(*bytes);
}

// The new epoch makes every scanner read its files again, which stores a sound copy if one still exists.
void Store::reportDamage(std::optional<Location> location)
{
    locked([&] {
        std::vector<Index::Row> rows = m_catalog->allRows();
        std::erase_if(rows, [&](const Index::Row &row) { return row.location == location; });
        m_catalog->replaceRows(m_packs, rows);
    });
    throw scan::Damage(
        "An object in " + (location ? m_packs.pathOf(packOf(*location)) : m_folder) +
        (location ? " is damaged" : " is damaged or missing") +
        ", so this snapshot cannot be read whole. Choose another snapshot, or only some files.");
}

uint64_t Store::storedBytes(const std::vector<Hash> &objects)
{
    uint64_t bytes = 0;
    for (const Hash &hash : objects) {
        if (const std::optional<Found> found = find(hash))
            bytes += found->head.recordSize();
    }
    return bytes;
}

Store::Freed Store::keepOnly(const std::vector<Hash> &live, bool dryRun)
{
    locked([&] { m_catalog->repair(m_packs); });
    std::vector<Index::Row> rows;
    std::map<uint64_t, uint64_t> liveBytes;
    for (const Hash &hash : live) {
        if (const std::optional<Found> found = find(hash)) {
            rows.push_back({Index::prefixOf(hash), found->location});
            liveBytes[packOf(found->location)] += found->head.recordSize();
        }
    }

    Freed freed;
    std::set<uint64_t> wasteful;
    for (const uint64_t pack : m_packs.numbers()) {
        if (const uint64_t size = m_packs.sizeOf(pack).value_or(0); size > liveBytes[pack]) {
            freed.bytes += size - liveBytes[pack];
            wasteful.insert(pack);
        }
    }
    locked([&] {
        freed.objects = m_catalog->allRows().size() - rows.size();
        if (dryRun || wasteful.empty())
            return;
        // Until the index is replaced the copies are mere duplicates, and after it the old packs are unused.
        moveOutOf(wasteful, rows);
        std::sort(rows.begin(), rows.end());
        m_catalog->replaceRows(m_packs, rows);
        m_packs.syncFolder();
        for (const uint64_t pack : wasteful)
            unlink(m_packs.pathOf(pack).c_str());
    });
    return freed;
}

void Store::moveOutOf(const std::set<uint64_t> &packs, std::vector<Index::Row> &rows)
{
    m_catalog->startPack(m_packs);
    const auto moving = std::ranges::partition(
        rows, [&](const Index::Row &row) { return !packs.contains(packOf(row.location)); });
    std::ranges::sort(moving, {}, &Index::Row::location);
    for (std::span<Index::Row> rest(moving.begin(), moving.end()); !rest.empty();) {
        std::string records;
        size_t count = 0;
        for (; count < rest.size() && records.size() < appendBatchBytes; ++count) {
            const Location from = std::exchange(rest[count].location, records.size());
            records += m_packs.recordAt(from, m_packs.headAt(from).value_or(RecordHead()));
        }
        m_catalog->append(m_packs, records, rest.first(count));
        rest = rest.subspan(count);
    }
}

} // namespace paddock::snapshots
