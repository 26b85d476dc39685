#include "sandbox/snapshots/Attribution.h"

namespace paddock::snapshots {

namespace {

struct Splitter {
    Store &store;
    const std::set<std::string> &written;
    WalkLimit limit;

    bool wroteBeneath(const std::string &path) const
    {
        const auto next = written.lower_bound(path + '/');
        return next != written.end() && next->starts_with(path + '/');
    }

    MaybeEntry entryFor(const std::string &path, const MaybeEntry &before, const MaybeEntry &after)
    {
        limit.step(path);
        // A file's entry also changes when it gains or loses another name.
        if (written.contains(path) || (before && after && before->hash == after->hash &&
                                       before->traits().linkedTo != after->traits().linkedTo))
            return before;
        if (!isKind(before, Kind::Folder) || !isKind(after, Kind::Folder))
            return wroteBeneath(path) ? before : after;
        Entry folder = folderFor(path, before->hash, after->hash).value_or(*before);
        folder.takeLooksOf(written.contains(path + "/.") ? *before : *after);
        return folder;
    }

    // Nothing when all of it is the call's.
    MaybeEntry folderFor(const std::string &path, const Hash &before, const Hash &after)
    {
        std::optional<scan::Listing> listing;
        for (const auto &[name, was, is] : differences(store, before, after)) {
            MaybeEntry entry = entryFor(scan::joined(path, name), was, is);
            if (areSame(entry, was))
                continue;
            if (!listing)
                listing = listingOf(store, before);
            listing->remove(name);
            if (entry) {
                entry->name = name;
                listing->set(std::move(*entry));
            }
        }
        return listing ? listing->write(store) : MaybeEntry();
    }
};

} // namespace

Hash withOthersChanges(Store &store, const Hash &before, const Hash &after,
                       const std::set<std::string> &written)
{
    const MaybeEntry folder = Splitter{store, written}.folderFor({}, before, after);
    return folder ? folder->hash : before;
}

} // namespace paddock::snapshots
