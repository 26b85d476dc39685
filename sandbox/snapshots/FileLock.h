#pragma once

#include "sandbox/snapshots/scan/Posix.h"

namespace paddock::snapshots {

// A lock across threads and processes, which the kernel lets go when its holder dies.
class FileLock {
public:
    enum class Mode { Shared, Exclusive };

    // Makes the file and its folders, and takes no lock yet. Throws scan::Failure.
    explicit FileLock(std::string path);
    ~FileLock();
    FileLock(const FileLock &) = delete;
    FileLock &operator=(const FileLock &) = delete;

    void lock(Mode mode = Mode::Exclusive);
    bool tryLock(Mode mode = Mode::Exclusive);
    void unlock();

private:
    std::string m_path;
    scan::Descriptor m_file;
};

} // namespace paddock::snapshots
