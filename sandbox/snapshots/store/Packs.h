#pragma once

#include "sandbox/snapshots/scan/Posix.h"
#include "sandbox/snapshots/scan/Tree.h"

#include <functional>
#include <memory>

struct ZSTD_CCtx_s;
struct ZSTD_DCtx_s;

namespace paddock::snapshots {

using scan::Failure;
using scan::Hash;

// A pack's number in the high bits and an offset in the low ones, so locations sort in order of writing.
using Location = uint64_t;
constexpr int offsetBits = 40;
constexpr Location locationOf(uint64_t pack, uint64_t offset)
{
    return pack << offsetBits | offset;
}
constexpr uint64_t packOf(Location location)
{
    return location >> offsetBits;
}
constexpr uint64_t offsetOf(Location location)
{
    return location & ((uint64_t{1} << offsetBits) - 1);
}

// What precedes each object in a pack. The hash is also its checksum.
struct RecordHead {
    std::array<char, 4> magic{'\xf0', 'p', 'o', '1'};
    uint32_t storedSize = 0; // equal to `size` when not compressed
    uint32_t size = 0;
    Hash hash{};

    uint64_t recordSize() const { return sizeof(RecordHead) + storedSize; }
};

// One thread's access to the append-only files that hold the objects.
class Packs {
public:
    explicit Packs(std::string folder);
    ~Packs();

    std::vector<uint64_t> numbers() const; // ascending
    std::string pathOf(uint64_t pack) const;
    std::optional<uint64_t> sizeOf(uint64_t pack) const;

    std::string encode(const Hash &hash, std::string_view bytes);
    // Absent where no whole, sound record is.
    std::optional<RecordHead> headAt(Location location);
    std::optional<std::string> objectAt(Location location, const RecordHead &head);
    std::string recordAt(Location location, const RecordHead &head);
    // Visits the sound records from `start` up to `size`, passing over torn and damaged ones.
    void walk(Location start, uint64_t size, const std::function<void(Location, const RecordHead &)> &visit);

    void create(uint64_t pack);
    void append(Location end, std::string_view records);
    void sync(uint64_t pack);
    void syncFolder() const;

private:
    std::string read(Location location, size_t size);
    int writer(uint64_t pack);

    std::string m_folder;
    std::map<uint64_t, scan::Descriptor> m_readers;
    std::pair<uint64_t, scan::Descriptor> m_writer;
    ZSTD_CCtx_s *m_compressor = nullptr;
    ZSTD_DCtx_s *m_decompressor = nullptr;
};

} // namespace paddock::snapshots
