#include "sandbox/snapshots/Attribution.h"

#include "sandbox/snapshots/GitState.h"

#include <fcntl.h>
#include <sys/stat.h>

namespace paddock::snapshots {

namespace {

bool hasAnyBeneath(const std::set<std::string> &paths, const std::string &folder)
{
    const auto next = paths.lower_bound(folder + '/');
    return next != paths.end() && next->starts_with(folder + '/');
}

struct Splitter {
    Store &store;
    const std::set<std::string> &written;
    WalkLimit limit;

    MaybeEntry entryFor(const std::string &path, const MaybeEntry &before, const MaybeEntry &after)
    {
        limit.step(path);
        // A file's entry also changes when it gains or loses another name.
        if (written.contains(path + "/..") || (before && after && before->hash == after->hash &&
                                               before->traits().linkedTo != after->traits().linkedTo))
            return before;
        const bool isOwn = written.contains(path);
        if (!isOwn && !hasAnyBeneath(written, path) &&
            !(isKind(before, Kind::Folder) && isKind(after, Kind::Folder)))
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

using Version = wire::Written::Version;

// Whether it can be a file of that tree.
bool hasRoomForFile(Store &store, const Hash &root, const std::string &path)
{
    const std::vector<std::string> names = layout::split(path, '/');
    Hash folder = root;
    for (const std::string &name : names) {
        const MaybeEntry entry = entryAt(store, folder, name);
        if (!scan::isValidName(name) ||
            (entry && entry->kind != (&name == &names.back() ? Kind::File : Kind::Folder)))
            return false;
        folder = folderOf(entry);
    }
    return !names.empty() && !path.starts_with('/');
}

MaybeEntry entryOf(Store &store, const Version &version, const MaybeEntry &like)
{
    if (version.kind != Version::Kind::Bytes)
        return std::nullopt;
    Entry entry = storeContent(store, version.bytes, version.mode & 07777);
    entry.rareTraits = like ? like->rareTraits : nullptr;
    return entry;
}

// Where a file was before the sandbox moved a folder above it.
std::string earlierPath(const std::map<std::string, std::string> &origins, const std::string &path)
{
    for (std::string above = layout::parentOf(path); !above.empty() && above != "/";
         above = layout::parentOf(above)) {
        if (const auto moved = origins.find(above); moved != origins.end())
            return moved->second == "/" ? path : scan::joined(moved->second, layout::below(path, above));
    }
    return path;
}

// Takes what others did beneath a folder that the sandbox has moved out of the tree.
struct MovedFolder {
    Store &store;
    const std::set<std::string> &written;
    Hash &root;
    WalkLimit limit;

    void takeOut(const std::string &path, const Hash &origin, const Hash &present)
    {
        for (const auto &[name, was, is] : differences(store, origin, present)) {
            const std::string inner = scan::joined(path, name);
            limit.step(inner);
            if (written.contains(inner + "/..") || isKind(was, Kind::LeftOut) || isKind(is, Kind::LeftOut))
                continue;
            if (isKind(is, Kind::Folder) && (written.contains(inner) || isKind(was, Kind::Folder)))
                takeOut(inner, folderOf(was), is->hash);
            else if (!written.contains(inner) && (!was || !is || was->hash != is->hash) &&
                     !hasAnyBeneath(written, inner))
                root = withEntry(store, root, inner, was);
        }
    }
};

void listOlderChanges(Store &store, const Hash &before, const Hash &after, int folder,
                      const std::string &path, int64_t nanoseconds, std::set<std::string> &found)
{
    for (const auto &[name, was, is] : differences(store, before, after)) {
        const std::string inner = scan::joined(path, name);
        struct stat status{};
        const bool isLater = fstatat(folder, name.c_str(), &status, AT_SYMLINK_NOFOLLOW) == 0 &&
                             scan::nanoseconds(status.st_ctim) > nanoseconds;
        if (!isLater || isKind(is, Kind::Folder))
            found.insert(inner);
        if (isKind(was, Kind::Folder) || isKind(is, Kind::Folder))
            listOlderChanges(store, folderOf(was), folderOf(is), *scan::openSubfolder(folder, name), inner,
                             nanoseconds, found);
    }
}

} // namespace

Hash withOthersChanges(Store &store, const Hash &before, const Hash &after,
                       const std::set<std::string> &written)
{
    const MaybeEntry folder = Splitter{store, written}.folderFor({}, before, after);
    return folder ? folder->hash : before;
}

std::set<std::string> pathsChangedBy(Store &store, const Hash &before, const Hash &after,
                                     const std::string &folder, int64_t milliseconds)
{
    std::set<std::string> found;
    listOlderChanges(store, before, after, *scan::openFolder(folder), {}, milliseconds * 1'000'000, found);
    return found;
}

SandboxShare shareOfSandbox(Store &store, const Hash &before, const Hash &after,
                            const std::vector<wire::Written::File> &files)
{
    std::set<std::string> written;
    std::map<std::string, std::string> origins;
    for (const wire::Written::File &file : files) {
        if (!file.isDisputed)
            written.insert(file.path);
        if (!file.origin.empty())
            origins[layout::parentOf(file.path)] = file.origin;
    }
    SandboxShare share{withOthersChanges(store, before, after, written), after};
    for (const auto &[folder, origin] : origins)
        MovedFolder{store, written, share.left}.takeOut(
            folder, origin == "/" ? Hash() : folderOf(entryAt(store, before, origin)),
            folderOf(entryAt(store, after, folder)));
    std::map<std::pair<size_t, std::string>, std::vector<std::pair<std::string, const wire::Written::Edit *>>>
        turns;
    for (const wire::Written::File &file : files) {

        if (file.isDisputed || file.edits.empty() || !hasRoomForFile(store, share.found, file.path) ||
            !hasRoomForFile(store, after, file.path))
            continue;
        const MaybeEntry first = entryAt(store, before, file.path);
        const MaybeEntry last = entryAt(store, after, file.path);
        for (size_t turn = 0; const wire::Written::Edit &edit : file.edits) {
            if (edit.from.kind == Version::Kind::Scanned) {
                MaybeEntry found = entryOf(store, edit.to, first);
                if (found && first && written.contains(file.path + "/."))
                    found->mode = first->mode;
                // Its time of change also moves when it gains or loses a name, or a mode.
                if (const MaybeEntry came = entryAt(store, before, earlierPath(origins, file.path));
                    !found || !came || found->hash != came->hash)
                    share.found = withEntry(store, share.found, file.path, found);
            } else if (edit.to.kind != Version::Kind::Scanned) {
                if (edit.from.kind != edit.to.kind || edit.from.bytes != edit.to.bytes)
                    turns[{turn++, file.call}].emplace_back(file.path, &edit);
            } else if (!areSame(first, last)) {
                share.left = withEntry(store, share.left, file.path, entryOf(store, edit.from, last));
            }
        }
    }
    for (Hash root = share.found; const auto &[turn, edits] : turns) {
        const auto takeAll = [&](Version wire::Written::Edit::*side) {
            for (const auto &[path, edit] : edits)
                root = withEntry(store, root, path, entryOf(store, edit->*side, entryAt(store, root, path)));
            return root;
        };
        share.turns.push_back(
            {turn.second, takeAll(&wire::Written::Edit::from), takeAll(&wire::Written::Edit::to)});
    }
    return share;
}

} // namespace paddock::snapshots
