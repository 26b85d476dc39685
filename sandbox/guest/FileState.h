#pragma once

#include "sandbox/guest/Posix.h"
#include "sandbox/protocol/Written.h"

#include <sys/stat.h>

namespace paddock::guest {

// What a path holds at one moment. It follows no symlink.
class FileState {
public:
    using Stamp = std::tuple<ino_t, off_t, time_t, long>; // zeros where there is no file

    explicit FileState(const std::string &path);

    bool isFileOrAbsent() const { return m_file || m_isAbsent; }
    Stamp stamp() const;
    // Nothing where the file system cannot tell. For that instant, an open that must not wait would fail.
    // The stamp is then that of this moment.
    std::optional<bool> isOpenForWriting();
    // Nothing for a file that is larger.
    std::optional<wire::Written::Version> read(size_t maxBytes) const;

private:
    Descriptor m_file;
    struct stat m_status{};
    bool m_isAbsent = false;
};

} // namespace paddock::guest
