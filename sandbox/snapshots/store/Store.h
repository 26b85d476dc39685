#pragma once

#include "base/Suspension.h"
#include "sandbox/snapshots/FileLock.h"
#include "sandbox/snapshots/store/Catalog.h"

namespace paddock::snapshots {

// One use of the object store, by one thread at a time. While it exists gc waits, so keep it until
// whatever refers to the new objects is on disk. Everything blocks, and throws Failure.
class Store : public scan::ObjectSink {
public:
    explicit Store(const std::string &folder, FileLock::Mode mode = FileLock::Mode::Shared);

    Hash put(std::string_view bytes) override;
    // Checked against its hash.
    std::string get(const Hash &hash);
    bool has(const Hash &hash);
    // Makes all that was put durable, with one sync.
    void commit();

    const std::string &folder() const { return m_folder; }
    // While this stays the same, an object that was committed is still there.
    uint64_t epoch() const;

    uint64_t storedBytes(const std::vector<Hash> &objects);

    struct Freed {
        uint64_t objects = 0;
        uint64_t bytes = 0;
    };
    // Drops all other objects. It needs FileLock::Mode::Exclusive.
    Freed keepOnly(const std::vector<Hash> &live, bool dryRun);

private:
    struct Found {
        Location location;
        RecordHead head;
    };

    std::optional<Found> find(const Hash &hash);
    void flush();
    void locked(const std::function<void()> &work);
    [[noreturn]] void reportDamage(std::optional<Location> location);
    void moveOutOf(const std::set<uint64_t> &packs, std::vector<Index::Row> &rows);

    std::string m_folder;
    std::optional<HoldsSharedLock> m_holdsUpOthers; // outlasts the lock
    FileLock m_use;
    FileLock m_append;
    std::shared_ptr<Catalog> m_catalog;
    Packs m_packs;

    std::string m_records; // put, and not yet appended
    std::vector<Index::Row> m_rows;
    std::set<Hash> m_pending;
    size_t m_unindexed = 0;
    bool m_needsSync = false;
};

} // namespace paddock::snapshots
