#include "sandbox/guest/Quota.h"

#include <algorithm>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

namespace paddock::guest {

namespace {

// Other programs free space on the same file system, which can mask this much growth.
constexpr int64_t noiseBytes = 256 << 20;
// Taken on trust until the first measurement, so that starting in a large tree costs nothing.
constexpr int64_t unmeasuredHeadroom = 2 * noiseBytes;
// What a command may add to an over-full workspace while cleaning it, such as git's new index.
constexpr int64_t cleaningSlack = 256 << 10;
constexpr int maxMeasuredDepth = 256;

} // namespace

Quota::Quota(const Roots &roots, int64_t limit)
    : m_roots(roots),
      m_limit(limit),
      m_headroom(std::min(limit, unmeasuredHeadroom)),
      m_fileSystemUseThen(fileSystemUse())
{
}

int64_t Quota::fileSystemUse() const
{
    struct statvfs status{};
    statvfs(m_roots.workspace().c_str(), &status);
    return static_cast<int64_t>((status.f_blocks - status.f_bfree) * status.f_frsize);
}

bool Quota::worthMeasuring(int64_t comingBytes) const
{
    return std::max<int64_t>(0, fileSystemUse() - m_fileSystemUseThen) + comingBytes + noiseBytes >=
           m_headroom;
}

int64_t Quota::bytesIn(const Descriptor &folder, const std::string &path, int depth) const
{
    int64_t bytes = 0;
    for (const std::string &name : layout::namesIn(pathOf(*folder))) {
        struct stat status{};
        if (fstatat(*folder, name.c_str(), &status, AT_SYMLINK_NOFOLLOW) != 0)
            continue;
        const int64_t taken = status.st_blocks * 512;
        if (!S_ISDIR(status.st_mode)) {
            bytes += taken / std::max<int64_t>(1, status.st_nlink);
        } else if (const std::string inner = joined(path, name);
                   depth < maxMeasuredDepth && !m_roots.isHidden(inner)) {
            bytes += taken + bytesIn(openBeneath(folder, name, O_PATH | O_DIRECTORY), inner, depth + 1);
        }
    }
    return bytes;
}

void Quota::measure()
{
    const std::lock_guard lock(m_measuring);
    const int64_t fileSystemUseNow = fileSystemUse();
    const std::string &workspace = m_roots.workspace();
    const int64_t used = bytesIn(Descriptor(open(workspace.c_str(), O_PATH | O_CLOEXEC)), workspace, 0);
    const int64_t fresh = used > m_limit ? used + cleaningSlack : m_limit;
    // The first measurement may come after a burst of writing that took the workspace past the limit.
    if (!m_ceiling && used - (fileSystemUse() - m_fileSystemUseThen) <= m_limit)
        m_ceiling = m_limit;
    if (m_ceiling && used > *m_ceiling) {
        m_overflowed = true;
        m_ceiling.reset();
    }
    m_ceiling = std::min(m_ceiling.value_or(fresh), fresh);
    m_used = used;
    m_headroom = m_limit - used;
    m_fileSystemUseThen = fileSystemUseNow;
}

void Quota::admit(int64_t growth)
{
    if (growth <= 0 || !worthMeasuring(growth))
        return;
    measure();
    if (m_used + growth > m_limit)
        refuse("This would take the workspace past its size limit of " + std::to_string(m_limit) +
               " bytes (limits.workspaceBytes). Delete files first.");
}

} // namespace paddock::guest
