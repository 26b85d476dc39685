#pragma once

#include "sandbox/guest/Posix.h"

#include <map>

// What the two halves of a mirror share.
namespace paddock::guest::mirror {

constexpr int64_t second = 1'000'000'000;

// Enough to tell that a name has changed. A folder's own times say nothing.
struct Stamp {
    using Identity = std::pair<uint64_t, int64_t>; // the inode and its birth

    uint32_t mode = 0; // 0 for a name that is missing
    int64_t size = 0;
    int64_t modified = 0;
    int64_t changed = 0;
    Identity identity;
    size_t staged = 0; // for git's index, which merely looking rewrites: a digest of what it stages

    static Stamp of(const std::string &path);
    bool operator==(const Stamp &other) const;
};

using Stamps = std::map<std::string, Stamp>; // a folder comes before what is in it

// Gives a folder and all that is in it new paths.
void moveStamps(Stamps &stamps, const std::string &from, const std::string &to);

// One name, or a part of a file.
struct Item {
    std::string path;
    uint32_t mode = 0;
    int64_t modified = 0;
    int64_t offset = 0;
    bool isLast = true;
    std::string bytes; // or a symlink's target, or the path that a folder was moved from

    void fields(auto &each) { each(path, mode, modified, offset, isLast, bytes); }
};

// Each machine builds its own.
bool isCache(const std::string &folder);
std::optional<Strings> namesInFolder(const std::string &path);
// Of a relative path, outermost first.
Strings foldersAbove(const std::string &path);

} // namespace paddock::guest::mirror
