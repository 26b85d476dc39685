#pragma once

#include "sandbox/snapshots/Trees.h"
#include "sandbox/snapshots/scan/Site.h"

namespace paddock::snapshots {

// A site joined to the store: snapshots come out of it, and trees go into it.
class Workspace {
public:
    // Gets the number of names seen so far, and stops the scan by throwing.
    using Progress = std::function<void(uint64_t)>;

    // The stat cache outlives the process in `cacheFile`, if one is named.
    Workspace(std::unique_ptr<scan::Site> site, scan::Rules rules, std::string cacheFile = {});

    // The snapshot is on disk when this returns.
    scan::Scanned scan(Store &store, const scan::ScanRequest &request = {}, const Progress &progress = {});
    // Does nothing unless more than that many files were read since the cache was last saved.
    void saveCache(uint64_t worthSaving = 0);

    // Writes all new content to a staging folder and checks it, touching no other file. `present` must be
    // the last scan's root. The steps that are returned need next to no space, and read nothing.
    std::vector<scan::Step> stage(Store &store, const Hash &present, const Hash &result);
    // Carries out the steps, and removes the staging folder.
    void commit(const std::vector<scan::Step> &steps);
    // For a full disk: only removes the files that the result lacks or replaces.
    void makeRoom(Store &store, const Hash &present, const Hash &result);
    std::vector<std::string> copyFrom(const std::string &source, const scan::Rules &rules)
    {
        return m_site->copyFrom(source, rules);
    }
    // Before files come here from the other, so that they keep their order.
    void learnTimesOf(const Workspace &other);
    const scan::Rules &rules() const { return m_rules; }
    // Sets the mode of a file or folder that the last scan could not read.
    void unlock(Store &store, const Hash &present, const std::string &path, uint16_t mode);

private:
    std::string loadCache(uint64_t epoch) const;
    std::string timesFile() const;

    std::unique_ptr<scan::Site> m_site;
    scan::Rules m_rules;
    std::string m_cacheFile;
    std::optional<uint64_t> m_epoch; // of the store, while what the site remembers holds
    uint64_t m_unsaved = 0;
};

} // namespace paddock::snapshots
