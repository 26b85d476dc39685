#include "sandbox/snapshots/Attribution.h"

#include "sandbox/snapshots/GitState.h"
#include "sandbox/snapshots/TextDiff.h"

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

// The file as if the edit had come before all that the sandbox did. Where the two overlap, the edit wins.
MaybeEntry withEdit(Store &store, const MaybeEntry &found, const wire::Written::Edit &edit)
{
    Version result = edit.to;
    if (edit.from.kind == edit.to.kind && edit.from.bytes == edit.to.bytes)
        return found;
    if (found && edit.from.kind == Version::Kind::Bytes && edit.to.kind == Version::Kind::Bytes) {
        const auto merged = mergeText(QByteArray::fromStdString(edit.from.bytes),
                                      QByteArray::fromStdString(contentOf(store, *found)),
                                      QByteArray::fromStdString(edit.to.bytes), "", "");
        if (merged && merged->clean)
            result.bytes = merged->bytes.toStdString();
    }
    return entryOf(store, result, found);
}

} // namespace

Hash withOthersChanges(Store &store, const Hash &before, const Hash &after,
                       const std::set<std::string> &written)
{
    const MaybeEntry folder = Splitter{store, written}.folderFor({}, before, after);
    return folder ? folder->hash : before;
}

SandboxShare shareOfSandbox(Store &store, const Hash &before, const Hash &after,
                            const std::vector<wire::Written::File> &files)
{
    std::set<std::string> written;
    for (const wire::Written::File &file : files) {
        if (!file.isDisputed)
            written.insert(file.path);
    }
    SandboxShare share{withOthersChanges(store, before, after, written), after};
    for (const wire::Written::File &file : files) {
        if (file.isDisputed || file.edits.empty() || !hasRoomForFile(store, share.found, file.path) ||
            !hasRoomForFile(store, after, file.path))
            continue;
        MaybeEntry found = entryAt(store, before, file.path);
        const MaybeEntry last = entryAt(store, after, file.path);
        for (const wire::Written::Edit &edit : file.edits) {
            if (edit.to.kind != Version::Kind::Scanned)
                share.found = withEntry(store, share.found, file.path, found = withEdit(store, found, edit));
            else if (!areSame(found, last))
                share.left = withEntry(store, share.left, file.path, entryOf(store, edit.from, last));
        }
    }
    return share;
}

} // namespace paddock::snapshots
