#pragma once

#include "sandbox/snapshots/store/Packs.h"

#include <span>

namespace paddock::snapshots {

// The file that says where each object lies. It covers the packs up to some point, is only ever replaced
// whole, and can be made again from the packs.
class Index {
public:
    struct Head {
        std::array<char, 12> magic{'p', 'a', 'd', 'd', 'o', 'c', 'k', '-', 's', 'n', 'a', 'p'};
        uint32_t version = 2; // since then, entries may have traits
        uint64_t serial = 0;  // differs for each file
        uint64_t epoch = 0;   // differs once an object has been dropped
        Location covered = 0;
        uint64_t count = 0;
        uint64_t rowsChecksum = 0;
        uint64_t checksum = 0; // of the fields above
    };
    struct Row {
        uint64_t prefix = 0; // of the hash; the record has all of it
        Location location = 0;

        auto operator<=>(const Row &) const = default;
    };

    static uint64_t prefixOf(const Hash &hash);
    // Writes the rows of two sorted lists.
    static void write(const std::string &path, uint64_t epoch, Location covered, std::span<const Row> first,
                      std::span<const Row> second);

    Index() = default;
    ~Index();
    Index(const Index &) = delete;
    Index &operator=(const Index &) = delete;

    enum class Load { Unchanged, Changed, Unusable };
    // Throws Failure for the store of a newer version.
    Load load(const std::string &path);
    bool areRowsSound() const;

    const Head &head() const { return m_head; }
    std::span<const Row> rows() const;

private:
    void unmap();

    Head m_head;
    std::span<char> m_mapping;
};

} // namespace paddock::snapshots
