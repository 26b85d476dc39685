#include "sandbox/snapshots/Attribution.h"

#include "sandbox/snapshots/GitState.h"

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
        if (written.contains(path + "/..") || (before && after && before->hash == after->hash &&
                                               before->traits().linkedTo != after->traits().linkedTo))
            return before;
        const bool isOwn = written.contains(path);
        if (!isOwn && !wroteBeneath(path) && !(isKind(before, Kind::Folder) && isKind(after, Kind::Folder)))
            return after;
        if (!isOwn && isKind(before, Kind::File) && isKind(after, Kind::File)) {
            Entry content = *after;
            content.takeLooksOf(*before);
            return content;
        }
        if (!isKind(after, Kind::Folder) || (before && before->kind != Kind::Folder))
            return before;
        MaybeEntry folder = folderFor(path, before ? before->hash : store.put(scan::emptyPage), after->hash);
        if (!folder && !before)
            return before;
        if (folder && before && scan::isGitName(layout::nameIn(path)))
            folder = withIndexOfCommit(*folder, before->hash, after->hash);
        folder = folder ? folder : before;
        folder->takeLooksOf(before && (isOwn || written.contains(path + "/.")) ? *before : *after);
        return folder;
    }

    // Even `git status` writes the index, which must stay with a commit or a checkout that someone else made.
    Entry withIndexOfCommit(const Entry &others, const Hash &before, const Hash &after)
    {
        if (GitState::of(store, others.hash).headCommit() == GitState::of(store, before).headCommit())
            return others;
        return listingOf(store, withEntry(store, others.hash, "index", entryAt(store, after, "index")))
            .write(store);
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
