#pragma once

#include "sandbox/snapshots/store/Index.h"

#include <mutex>
#include <unordered_map>

namespace paddock::snapshots {

// What this process knows of where a store's objects are: the index, and the records written after it.
// Hold `mutex` for any use, and the store's append lock for all that takes Packs.
class Catalog {
public:
    static std::shared_ptr<Catalog> of(const std::string &folder);

    std::vector<Location> candidates(const Hash &hash) const;
    uint64_t epoch() const { return m_index.head().epoch; }
    Location end() const { return m_end; }
    bool wantsIndexing() const;

    // Reads what other processes have added.
    void catchUp(Packs &packs);
    // `rows` give offsets into `records`, and get their locations.
    void append(Packs &packs, std::string_view records, std::span<Index::Row> rows);
    void startPack(Packs &packs);
    void writeIndex(Packs &packs);
    // Makes a damaged index again from the packs. False when there was no need.
    bool repair(Packs &packs);
    // Keeps only these sorted rows, and starts a new epoch.
    void replaceRows(Packs &packs, std::span<const Index::Row> rows);
    std::vector<Index::Row> allRows() const;

    std::mutex mutex;
    Location synced = 0; // all before this is known to be on disk

private:
    void rebuild(Packs &packs);
    void saveIndex(Packs &packs, uint64_t epoch, std::span<const Index::Row> first,
                   std::span<const Index::Row> second);
    std::vector<Index::Row> tailRows() const;

    std::string m_indexPath;
    Index m_index;
    std::unordered_multimap<uint64_t, Location> m_tail;
    Location m_end = 0;
};

} // namespace paddock::snapshots
