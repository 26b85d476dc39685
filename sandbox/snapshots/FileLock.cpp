#include "sandbox/snapshots/FileLock.h"

#include <fcntl.h>
#include <filesystem>
#include <sys/file.h>

namespace paddock::snapshots {

FileLock::FileLock(std::string path) : m_path(std::move(path))
{
    const auto openFile = [&] {
        m_file = scan::Descriptor(open(m_path.c_str(), O_RDONLY | O_CREAT | O_CLOEXEC, 0600));
    };
    openFile();
    if (!m_file && errno == ENOENT) {
        std::error_code ignored;
        std::filesystem::create_directories(std::filesystem::path(m_path).parent_path(), ignored);
        openFile();
    }
    if (!m_file)
        scan::throwSystemError("open", m_path);
}

// Closing would not do: a child between fork and exec shares the descriptor.
FileLock::~FileLock()
{
    unlock();
}

void FileLock::lock(Mode mode)
{
    while (flock(*m_file, mode == Mode::Shared ? LOCK_SH : LOCK_EX) != 0) {
        if (errno != EINTR)
            scan::throwSystemError("lock", m_path);
    }
}

bool FileLock::tryLock(Mode mode)
{
    if (flock(*m_file, (mode == Mode::Shared ? LOCK_SH : LOCK_EX) | LOCK_NB) == 0)
        return true;
    if (errno != EWOULDBLOCK)
        scan::throwSystemError("lock", m_path);
    return false;
}

void FileLock::unlock()
{
    flock(*m_file, LOCK_UN);
}

} // namespace paddock::snapshots
