#pragma once

#include "sandbox/snapshots/scan/Site.h"
#include "sandbox/snapshots/scan/Watcher.h"

struct stat;

namespace paddock::scan {

// Brings a folder's tree up to date at a cost that follows the change. It keeps in memory the entries of the
// folders that change, and a summary of the others.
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
        bool isInstalled = false; // among dependencies, which are kept whole
        bool isForGit = false;

        // There, files are shared with stores and other clones, and nobody builds by their times.
        bool isOrdinary() const { return !isInstalled && !isForGit; }
    };

    void markMapped(const std::string &path);
    Entry refreshFolder(const Visit &visit);
    void relist(const Visit &visit);
    bool load(Folder &folder) const;
    std::optional<Entry> visitName(const Visit &visit, const std::string &name);
    void count(uint64_t names = 1);
    std::optional<Entry> examine(const Visit &visit, const std::string &name);
    std::optional<Entry> examineOutside(const Visit &visit);
    std::optional<Entry> examineFolder(const Visit &visit, const std::string &name);
    std::string noteLink(const Visit &visit, const std::string &name, const struct stat &info);
    std::optional<Entry> examineFile(const Visit &visit, const std::string &name, const struct stat &info);
    std::optional<Entry> examineLink(const Visit &visit, const std::string &name);
    Entry readFile(int file, const struct stat &info, const std::string &path);

    struct Names {
        std::set<std::string> paths;
        uint64_t count = 0; // also outside

        bool operator==(const Names &) const = default;
    };
    using Inode = std::pair<uint64_t, uint64_t>;

    std::string m_path;
    std::string m_outside; // the git folder, if it lies there
    Rules m_rules;
    Watcher m_watcher;
    Folder m_root;
    std::vector<std::string> m_mapped;
    std::set<std::string> m_kept;
    std::set<std::string> m_unsaved;
    std::map<Inode, Names> m_linked;           // the files with several names that this pass has met
    std::map<Inode, std::string> m_firstNames; // of those that have several here

    ScanSink *m_sink = nullptr;
    Scanned m_result;
    bool m_full = false;
};

} // namespace paddock::scan
