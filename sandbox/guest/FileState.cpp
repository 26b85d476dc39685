#include "sandbox/guest/FileState.h"

#include <fcntl.h>

namespace paddock::guest {

using Version = wire::Written::Version;

FileState::FileState(const std::string &path)
{
    static const Descriptor root(open("/", O_PATH | O_CLOEXEC));
    const Descriptor found = openBeneath(root, path.substr(1), O_PATH);
    m_isAbsent = !found && errno == ENOENT;
    if (found && fstat(*found, &m_status) == 0 && S_ISREG(m_status.st_mode))
        m_file = Descriptor(open(pathOf(*found).c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
}

FileState::Stamp FileState::stamp() const
{
    return {m_status.st_ino, m_status.st_size, m_status.st_mtim.tv_sec, m_status.st_mtim.tv_nsec};
}

std::optional<bool> FileState::isOpenForWriting()
{
    if (!m_file)
        return false;
    // The kernel grants this lease only when nobody has the file open or mapped for writing.
    if (fcntl(*m_file, F_SETLEASE, F_RDLCK) != 0)
        return errno == EAGAIN ? std::optional(true) : std::nullopt;
    fstat(*m_file, &m_status);
    fcntl(*m_file, F_SETLEASE, F_UNLCK);
    return false;
}

std::optional<Version> FileState::read(size_t maxBytes) const
{
    if (m_isAbsent)
        return Version{Version::Kind::Absent};
    auto bytes = std::cmp_less_equal(m_status.st_size, maxBytes)
                     ? layout::readAt(*m_file, 0, m_status.st_size)
                     : std::nullopt;
    if (!bytes)
        return std::nullopt;
    return Version{Version::Kind::Bytes, m_status.st_mode & 07777, std::move(*bytes)};
}

} // namespace paddock::guest
