#include "sandbox/snapshots/store/Packs.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstring>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>
#include <zstd.h>

namespace paddock::snapshots {

namespace {

static_assert(std::endian::native == std::endian::little && sizeof(RecordHead) == 44);

constexpr int compressionLevel = 1;
constexpr size_t smallestCompressed = 128;
constexpr size_t maxOpenPacks = 32;
constexpr size_t bulkBytes = 128 << 10;
constexpr size_t spareBytes = 1 << 20;

} // namespace

Packs::Packs(std::string folder) : m_folder(std::move(folder)) {}

Packs::~Packs()
{
    ZSTD_freeCCtx(m_compressor);
    ZSTD_freeDCtx(m_decompressor);
}

std::vector<uint64_t> Packs::numbers() const
{
    std::vector<uint64_t> numbers;
    for (const std::string &name : scan::namesIn(*scan::openFolder(m_folder))) {
        uint64_t number = 0;
        if (std::string_view(std::from_chars(name.data(), name.data() + name.size(), number).ptr) == ".pack")
            numbers.push_back(number);
    }
    std::ranges::sort(numbers);
    return numbers;
}

std::string Packs::pathOf(uint64_t pack) const
{
    return m_folder + '/' + std::to_string(pack) + ".pack";
}

std::optional<uint64_t> Packs::sizeOf(uint64_t pack) const
{
    struct stat info{};
    if (stat(pathOf(pack).c_str(), &info) == 0)
        return info.st_size;
    if (errno != ENOENT)
        scan::throwSystemError("read", pathOf(pack));
    return std::nullopt;
}

std::string Packs::encode(const Hash &hash, std::string_view bytes)
{
    RecordHead head{.size = static_cast<uint32_t>(bytes.size()), .hash = hash};
    head.storedSize = head.size;
    std::string record(head.recordSize(), '\0');
    char *const body = record.data() + sizeof head;
    if (bytes.size() >= smallestCompressed) {
        if (!m_compressor)
            m_compressor = ZSTD_createCCtx();
        const size_t size = ZSTD_compressCCtx(m_compressor, body, bytes.size() - 1, bytes.data(),
                                              bytes.size(), compressionLevel);
        if (!ZSTD_isError(size))
            head.storedSize = static_cast<uint32_t>(size);
    }
    if (head.storedSize == head.size)
        std::ranges::copy(bytes, body);
    std::memcpy(record.data(), &head, sizeof head);
    record.resize(head.recordSize());
    return record;
}

std::string Packs::read(Location location, size_t size)
{
    const uint64_t pack = packOf(location);
    if (!m_readers.contains(pack)) {
        scan::Descriptor file(open(pathOf(pack).c_str(), O_RDONLY | O_CLOEXEC));
        if (!file && errno == ENOENT)
            return {};
        if (!file)
            scan::throwSystemError("read", pathOf(pack));
        if (m_readers.size() >= maxOpenPacks)
            m_readers.clear();
        m_readers.emplace(pack, std::move(file));
    }
    return scan::readAt(*m_readers.at(pack), offsetOf(location), size, m_folder);
}

std::optional<RecordHead> Packs::headAt(Location location)
{
    const std::string bytes = read(location, sizeof(RecordHead));
    RecordHead head;
    if (bytes.size() != sizeof head)
        return std::nullopt;
    std::memcpy(&head, bytes.data(), sizeof head);
    if (head.magic != RecordHead().magic || head.size > scan::maxObjectBytes || head.storedSize > head.size)
        return std::nullopt;
    return head;
}

std::optional<std::string> Packs::objectAt(Location location, const RecordHead &head)
{
    std::string bytes = read(location + sizeof head, head.storedSize);
    if (head.storedSize != head.size) {
        if (!m_decompressor)
            m_decompressor = ZSTD_createDCtx();
        const std::string stored = std::exchange(bytes, std::string(head.size, '\0'));
        if (ZSTD_decompressDCtx(m_decompressor, bytes.data(), bytes.size(), stored.data(), stored.size()) !=
            head.size)
            return std::nullopt;
    }
    if (bytes.size() != head.size || scan::hashOf(bytes) != head.hash)
        return std::nullopt;
    return bytes;
}

std::string Packs::recordAt(Location location, const RecordHead &head)
{
    return read(location, head.recordSize());
}

void Packs::walk(Location start, uint64_t size,
                 const std::function<void(Location, const RecordHead &)> &visit)
{
    constexpr size_t searchBytes = 4096;
    const RecordHead blank;
    for (Location location = start; offsetOf(location) < size;) {
        if (const auto head = headAt(location); head && objectAt(location, *head)) {
            visit(location, *head);
            location += head->recordSize();
        } else {
            location += 1 + std::min(read(location + 1, searchBytes).find(blank.magic[0]), searchBytes);
        }
    }
}

void Packs::create(uint64_t pack)
{
    if (!scan::Descriptor(open(pathOf(pack).c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600)))
        scan::throwSystemError("make", pathOf(pack));
    syncFolder();
}

int Packs::writer(uint64_t pack)
{
    if (m_writer.first != pack || !m_writer.second)
        m_writer = {pack, scan::Descriptor(open(pathOf(pack).c_str(), O_WRONLY | O_CLOEXEC))};
    if (!m_writer.second)
        scan::throwSystemError("write", pathOf(pack));
    return *m_writer.second;
}

void Packs::append(Location end, std::string_view records)
{
    const int file = writer(packOf(end));
    const auto offset = static_cast<off_t>(offsetOf(end));
    // Bulk leaves the last room to the journal, and to the snapshots that a restore takes.
    if (struct statvfs disk{}; records.size() >= bulkBytes && fstatvfs(file, &disk) == 0 &&
                               disk.f_blocks > 0 &&
                               disk.f_bavail * disk.f_frsize < records.size() + spareBytes) {
        errno = ENOSPC;
        scan::throwSystemError("write", pathOf(packOf(end)));
    }
    lseek(file, offset, SEEK_SET);
    try {
        scan::writeAll(file, records, pathOf(packOf(end)));
    } catch (const Failure &) {
        std::ignore = ftruncate(file, offset); // a full disk gets its space back
        throw;
    }
}

void Packs::sync(uint64_t pack)
{
    if (fdatasync(writer(pack)) != 0)
        scan::throwSystemError("write", pathOf(pack));
}

void Packs::syncFolder() const
{
    if (fsync(*scan::openFolder(m_folder)) != 0)
        scan::throwSystemError("write", m_folder);
}

} // namespace paddock::snapshots
