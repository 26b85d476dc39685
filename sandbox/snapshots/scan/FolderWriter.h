#pragma once

#include "sandbox/snapshots/scan/PlacedFiles.h"
#include "sandbox/snapshots/scan/Posix.h"
#include "sandbox/snapshots/scan/Site.h"

namespace paddock::scan {

// Carries out the steps of a restore. Like the scanner, it goes from descriptor to descriptor, and so
// never follows a symlink. Files are replaced, never written into, so other hard links keep their bytes.
class FolderWriter {
public:
    explicit FolderWriter(std::string path) : m_path(std::move(path)) {}

    void perform(const Step &step);

private:
    struct Level {
        Descriptor folder;
        std::string path;
        int64_t changedAt = 0; // before the restore
    };

    void begin(bool stages);
    void end();
    void endOnDisk();
    void finishStagedFile(uint16_t mode);
    void enter(const std::string &name);
    void leave(const Step &step);
    void stageHardLink(const std::string &staged, const std::string &path);
    void notePlaced(const Step &step);
    void place(const std::string &staged, const std::string &name);
    void remove(const std::string &name);
    int folder() const;
    void check(bool succeeded, std::string_view action, std::string_view name) const;

    std::string m_path;
    std::vector<Level> m_levels;
    std::vector<Descriptor> m_leftFolders; // to be synced
    Descriptor m_staging;
    Descriptor m_file;
    Traits m_traits; // of that
    std::vector<PlacedFile> m_placed;
    uint64_t m_stagedFiles = 0;
};

} // namespace paddock::scan
