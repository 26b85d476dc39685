#pragma once

#include "sandbox/snapshots/scan/Site.h"
#include "sandbox/snapshots/scan/Watcher.h"

struct stat;

namespace paddock::scan {

// Keeps a folder's tree in memory, and brings it up to date at a cost that follows the change.
// Every name is opened relative to its folder's descriptor, so no symlink is ever followed.
class Scanner {
public:
    Scanner(std::string path, Rules rules, std::string_view cache);

    Scanned scan(const ScanRequest &request, ScanSink &sink);
    std::string cache() const;

private:
    // A folder being scanned.
    struct Visit {
        Folder &folder;
        int descriptor;
        std::string path;
        int depth;
    };

    void markMapped(const std::string &path);
    Entry refreshFolder(const Visit &visit);
    std::vector<std::string> relist(const Visit &visit);
    void refreshName(const Visit &visit, const std::string &name);
    std::optional<Entry> examine(const Visit &visit, const std::string &name);
    std::optional<Entry> examineFolder(const Visit &visit, const std::string &name);
    std::optional<Entry> examineFile(const Visit &visit, const std::string &name, const struct stat &info);
    std::optional<Entry> examineLink(const Visit &visit, const std::string &name);
    Entry readFile(int file, const struct stat &info, const std::string &path);

    std::string m_path;
    Rules m_rules;
    Watcher m_watcher;
    Folder m_root;
    std::vector<std::string> m_mapped;
    std::set<std::pair<uint64_t, uint64_t>> m_linkedFiles; // those whose every name is known

    ScanSink *m_sink = nullptr;
    Scanned m_result;
    bool m_full = false;
    bool m_sawNewLink = false;
};

} // namespace paddock::scan
