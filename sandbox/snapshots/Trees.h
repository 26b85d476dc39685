#pragma once

#include "sandbox/snapshots/store/Store.h"

// Reading stored trees. A folder is named by its hash, and a hash of zeros is an empty one.

namespace paddock::snapshots {

using scan::Entry;
using scan::Kind;
using MaybeEntry = std::optional<Entry>;

constexpr auto gitName = ".git";

bool isKind(const MaybeEntry &entry, Kind kind);
bool areSame(const MaybeEntry &left, const MaybeEntry &right);
Hash folderOf(const MaybeEntry &entry); // empty for anything but a folder
bool isEmptyFolder(const Hash &folder);

std::vector<Entry> entriesOf(Store &store, const Hash &folder); // by name
scan::Listing listingOf(Store &store, const Hash &folder);
MaybeEntry entryAt(Store &store, const Hash &root, std::string_view path);
// The same tree with one entry replaced or removed. Missing folders on the way are made.
Hash withEntry(Store &store, const Hash &root, std::string_view path, const MaybeEntry &entry);
// Whether it is a folder that holds nothing but what Python compiled from the files that it held.
bool holdsOnlyPythonCache(Store &store, const Entry &folder);

// Hands over a file or a link's target piece by piece, until `piece` says no.
void readContent(Store &store, const Entry &entry, const std::function<bool(std::string_view)> &piece);
std::string contentOf(Store &store, const Entry &entry, uint64_t limit = scan::largestFileBytes);
Entry storeContent(Store &store, std::string_view bytes, uint16_t mode);

struct Difference {
    std::string name;
    MaybeEntry before;
    MaybeEntry after;
};
// Of two folders' own entries, by name. Pages that they share are not read.
std::vector<Difference> differences(Store &store, const Hash &before, const Hash &after);

// A guest can send a small tree that unfolds without end, so every walk counts its steps.
class WalkLimit {
public:
    void step(const std::string &path);

private:
    uint64_t m_steps = 0;
};

enum class GitFolders { PassOver, AsOneChange };
using ChangeVisitor = std::function<void(const std::string &path, const MaybeEntry &, const MaybeEntry &)>;
// Visits files, links, empty folders and folders' modes. A folder of dependencies is one change. What either
// side leaves out is passed over.
void forEachChange(Store &store, const Hash &before, const Hash &after, GitFolders git,
                   const ChangeVisitor &visit);
void forEachLeftOut(Store &store, const Hash &root,
                    const std::function<void(const std::string &path, const Entry &)> &visit);

// The paths that `after` leaves out for their size or a tag, and should not. A call cannot take anything out
// of snapshots that way, and what has been kept once stays so.
std::vector<std::string> pathsToKeep(Store &store, const Hash &before, const Hash &after, bool byCall,
                                     uint64_t maxFileBytes);

// Every object that the trees need. Damaged parts are passed over.
std::vector<Hash> reachableFrom(Store &store, const std::vector<Hash> &roots);

} // namespace paddock::snapshots
