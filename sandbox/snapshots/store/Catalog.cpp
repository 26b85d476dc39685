#include "sandbox/snapshots/store/Catalog.h"

#include <QRandomGenerator>
#include <algorithm>

namespace paddock::snapshots {

namespace {

// gc rewrites whole packs, so they stay of a moderate size.
constexpr uint64_t fullPackBytes = 128 << 20;
// Each new process reads and checks what the index does not cover.
constexpr size_t maxTailRecords = 2048;
constexpr uint64_t maxTailBytes = 4 << 20;

} // namespace

// The last one is kept, so that a process reads the tail once.
std::shared_ptr<Catalog> Catalog::of(const std::string &folder)
{
    static std::mutex guard;
    static std::shared_ptr<Catalog> last;
    const std::scoped_lock lock(guard);
    if (const std::string path = folder + "/index"; !last || last->m_indexPath != path) {
        last = std::make_shared<Catalog>();
        last->m_indexPath = path;
    }
    return last;
}

std::vector<Location> Catalog::candidates(const Hash &hash) const
{
    const uint64_t prefix = Index::prefixOf(hash);
    std::vector<Location> locations;
    for (auto [row, end] = m_tail.equal_range(prefix); row != end; ++row)
        locations.push_back(row->second);
    const auto rows = m_index.rows();
    for (auto row = std::lower_bound(rows.begin(), rows.end(), Index::Row{prefix});
         row != rows.end() && row->prefix == prefix; ++row)
        locations.push_back(row->location);
    return locations;
}

bool Catalog::wantsIndexing() const
{
    return m_tail.size() > maxTailRecords || m_end - m_index.head().covered > maxTailBytes;
}

void Catalog::catchUp(Packs &packs)
{
    const Index::Load loaded = m_index.load(m_indexPath);
    if (loaded == Index::Load::Unusable)
        return rebuild(packs);
    if (loaded == Index::Load::Changed) {
        m_tail = {};
        m_end = synced = m_index.head().covered;
    }
    while (true) {
        const std::optional<uint64_t> size = packs.sizeOf(packOf(m_end));
        if (!size || *size < offsetOf(m_end))
            return rebuild(packs);
        packs.walk(m_end, *size, [&](Location location, const RecordHead &head) {
            m_tail.emplace(Index::prefixOf(head.hash), location);
        });
        m_end = locationOf(packOf(m_end), *size);
        if (!packs.sizeOf(packOf(m_end) + 1))
            return;
        m_end = locationOf(packOf(m_end) + 1, 0);
    }
}

void Catalog::append(Packs &packs, std::string_view records, std::span<Index::Row> rows)
{
    if (offsetOf(m_end) >= fullPackBytes)
        startPack(packs);
    packs.append(m_end, records);
    for (Index::Row &row : rows) {
        row.location += m_end;
        m_tail.emplace(row.prefix, row.location);
    }
    m_end += records.size();
}

void Catalog::startPack(Packs &packs)
{
    packs.sync(packOf(m_end));
    packs.create(packOf(m_end) + 1);
    m_end = synced = locationOf(packOf(m_end) + 1, 0);
}

void Catalog::writeIndex(Packs &packs)
{
    if (!repair(packs))
        saveIndex(packs, epoch(), m_index.rows(), tailRows());
}

bool Catalog::repair(Packs &packs)
{
    if (m_index.areRowsSound())
        return false;
    rebuild(packs);
    return true;
}

void Catalog::replaceRows(Packs &packs, std::span<const Index::Row> rows)
{
    saveIndex(packs, QRandomGenerator::system()->generate64(), rows, {});
}

std::vector<Index::Row> Catalog::allRows() const
{
    std::vector<Index::Row> rows;
    std::ranges::merge(m_index.rows(), tailRows(), std::back_inserter(rows), std::less());
    return rows;
}

void Catalog::rebuild(Packs &packs)
{
    if (packs.numbers().empty())
        packs.create(1);
    std::vector<Index::Row> rows;
    for (const uint64_t pack : packs.numbers()) {
        m_end = locationOf(pack, packs.sizeOf(pack).value_or(0));
        packs.walk(locationOf(pack, 0), offsetOf(m_end), [&](Location location, const RecordHead &head) {
            rows.push_back({Index::prefixOf(head.hash), location});
        });
    }
    std::sort(rows.begin(), rows.end());
    replaceRows(packs, rows);
}

void Catalog::saveIndex(Packs &packs, uint64_t epoch, std::span<const Index::Row> first,
                        std::span<const Index::Row> second)
{
    packs.sync(packOf(m_end));
    Index::write(m_indexPath, epoch, m_end, first, second);
    scan::expectWellFormed(m_index.load(m_indexPath) == Index::Load::Changed);
    m_tail = {};
    synced = m_end;
}

std::vector<Index::Row> Catalog::tailRows() const
{
    std::vector<Index::Row> rows;
    rows.reserve(m_tail.size());
    for (const auto &[prefix, location] : m_tail)
        rows.push_back({prefix, location});
    std::sort(rows.begin(), rows.end());
    return rows;
}

} // namespace paddock::snapshots
