#include "sandbox/snapshots/store/Index.h"

#include <QRandomGenerator>
#include <QSaveFile>
#include <cstring>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

namespace paddock::snapshots {

namespace {

uint64_t checksumOf(const Index::Head &head)
{
    return Index::prefixOf(
        scan::hashOf({reinterpret_cast<const char *>(&head), offsetof(Index::Head, checksum)}));
}

uint64_t withRow(uint64_t checksum, const Index::Row &row)
{
    constexpr uint64_t odd = 0x9e3779b97f4a7c15;
    return std::rotl((std::rotl(checksum ^ row.prefix, 23) * odd) ^ row.location, 23) * odd;
}

} // namespace

uint64_t Index::prefixOf(const Hash &hash)
{
    uint64_t prefix = 0;
    std::memcpy(&prefix, hash.data(), sizeof prefix);
    return prefix;
}

void Index::write(const std::string &path, uint64_t epoch, Location covered, std::span<const Row> first,
                  std::span<const Row> second)
{
    Head head{.serial = QRandomGenerator::system()->generate64(), .epoch = epoch, .covered = covered};
    QSaveFile file(QString::fromStdString(path));
    if (file.open(QIODevice::WriteOnly) && file.seek(sizeof head)) {
        for (; !first.empty() || !second.empty(); ++head.count) {
            auto &next =
                second.empty() || (!first.empty() && first.front() < second.front()) ? first : second;
            file.write(reinterpret_cast<const char *>(next.data()), sizeof(Row));
            head.rowsChecksum = withRow(head.rowsChecksum, next.front());
            next = next.subspan(1);
        }
        head.checksum = checksumOf(head);
        if (file.seek(0) && file.write(reinterpret_cast<const char *>(&head), sizeof head) > 0 &&
            file.commit())
            return;
    }
    throw Failure("Cannot write " + path + ": " + file.errorString().toStdString() + '.');
}

Index::~Index()
{
    unmap();
}

Index::Load Index::load(const std::string &path)
{
    const scan::Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
    if (!file && errno != ENOENT)
        scan::throwSystemError("read", path);
    const std::string bytes = file ? scan::readAt(*file, 0, sizeof(Head), path) : std::string();
    Head head;
    struct stat info{};
    if (bytes.size() != sizeof head || fstat(*file, &info) != 0)
        return Load::Unusable;
    std::memcpy(&head, bytes.data(), sizeof head);
    if (head.magic == Head().magic && head.version > Head().version)
        throw Failure("The snapshots in " + path + " were written by a newer Paddock. Upgrade to use them.");
    const auto size = static_cast<size_t>(info.st_size);
    if (head.checksum != checksumOf(head) || size != sizeof head + head.count * sizeof(Row))
        return Load::Unusable;
    if (!m_mapping.empty() && head.serial == m_head.serial)
        return Load::Unchanged;

    void *const mapping = mmap(nullptr, size, PROT_READ, MAP_SHARED, *file, 0);
    if (mapping == MAP_FAILED)
        scan::throwSystemError("read", path);
    unmap();
    m_mapping = {static_cast<char *>(mapping), size};
    m_head = head;
    return Load::Changed;
}

bool Index::areRowsSound() const
{
    uint64_t checksum = 0;
    for (const Row &row : rows())
        checksum = withRow(checksum, row);
    return checksum == m_head.rowsChecksum;
}

std::span<const Index::Row> Index::rows() const
{
    return {reinterpret_cast<const Row *>(m_mapping.data() + sizeof(Head)), m_head.count};
}

void Index::unmap()
{
    if (!m_mapping.empty())
        munmap(m_mapping.data(), m_mapping.size());
}

} // namespace paddock::snapshots
