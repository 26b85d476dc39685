#pragma once

#include "sandbox/snapshots/scan/Posix.h"
#include "sandbox/snapshots/scan/Tree.h"

#include <memory>
#include <unordered_map>

namespace paddock::scan {

class Watcher;

// All that is kept of a folder whose entries are left to the store: 8 bytes a name, and not 150.
struct Summary {
    Hash hash{};
    uint64_t leftOut = 0;
    uint64_t digest = 0; // of what its names looked like
    std::vector<uint64_t> stamps;
};

// A folder's names as stat shows them, which most often tells that it is as it was.
struct Glance {
    uint64_t digest = 0; // of the plain files
    uint64_t plainFiles = 0;
    std::vector<std::string> others;
    std::pair<uint64_t, uint64_t> identity;
};

// What the scanner knows of one folder.
struct Folder {
    Folder(Watcher &watcher, Folder *parent, std::string name);
    ~Folder();
    Folder(const Folder &) = delete;
    Folder &operator=(const Folder &) = delete;

    Folder &subfolder(const std::string &child);
    // The next scan looks at this name, and so at every folder above it.
    void markDirty(const std::string &child);
    // The next scan also reads the file, whatever stat says of it.
    void markWritten(const std::string &child);
    void markSelfDirty();

    Watcher &watcher;
    Folder *parent;
    std::string name;
    std::unique_ptr<Listing> listing; // or else, once it has been scanned,
    std::optional<Summary> summary;
    std::unique_ptr<Glance> glance; // taken ahead, for the scan under way
    std::map<std::string, std::unique_ptr<Folder>> subfolders;
    std::set<std::string> dirty;
    std::set<std::string> written;          // some of those
    int watch = -1;                         // without one, every scan lists the folder
    std::pair<uint64_t, uint64_t> identity; // device and inode
};

// Turns inotify's events into dirty marks. It needs no thread: events queue up until the next scan.
class Watcher {
public:
    explicit Watcher(size_t maxWatches);

    void watch(Folder &folder, int descriptor);
    void unwatch(Folder &folder);
    // False when events were lost.
    bool markChanges();

private:
    Descriptor m_inotify;
    size_t m_maxWatches;
    std::unordered_map<int, Folder *> m_folders;
};

} // namespace paddock::scan
