#include "sandbox/snapshots/TreeMerge.h"

#include "sandbox/snapshots/GitUndo.h"
#include "sandbox/snapshots/TextDiff.h"

namespace paddock::snapshots {

namespace {

constexpr uint64_t largestMergedFile = 32 << 20;

// The two sides of a merge, in words.
struct Purpose {
    const char *ourLabel;
    const char *theirLabel;
    const char *suffix;
    const char *beside;
    const char *marked;
    const char *keptOurs;
    const char *tookTheirs;
};

constexpr Purpose applying{"folder",
                           "copy",
                           ".from-copy",
                           "Changed on both sides. The copy's version is beside it, as ",
                           "Changed on both sides. Both versions are in it, between conflict markers.",
                           "Deleted in the copy but changed here. It was kept.",
                           "Deleted here but changed in the copy. The copy's version was put back."};
constexpr Purpose undoing{
    "now",
    "before the change",
    ".before-undo",
    "Changed again since, and kept. The earlier version is beside it, as ",
    "These lines have changed again since. Both versions are in it, between conflict markers.",
    "It was new then, but has changed since. It was kept.",
    "Deleted since. The earlier version was put back."};

struct Sides {
    MaybeEntry base;
    MaybeEntry ours;
    MaybeEntry theirs;
};

// What goes at a name, and what of theirs has to go beside it.
struct Resolved {
    MaybeEntry entry;
    MaybeEntry beside;
};

std::string freeNameBeside(const std::string &name, const char *suffix,
                           const std::function<bool(const std::string &)> &isTaken)
{
    constexpr size_t longestStem = 220;
    for (int number = 1;; ++number) {
        std::string candidate =
            name.substr(0, longestStem) + suffix + (number > 1 ? '-' + std::to_string(number) : "");
        if (!isTaken(candidate))
            return candidate;
    }
}

bool differOnlyInLinks(const MaybeEntry &left, const MaybeEntry &right)
{
    return isKind(left, Kind::File) && isKind(right, Kind::File) && left->hash == right->hash &&
           left->mode == right->mode && left->traits().linkedTo != right->traits().linkedTo;
}

// The mode and the traits of whichever side changed each.
void takeMergedLooks(Entry &entry, const Sides &sides)
{
    const auto &[base, ours, theirs] = sides;
    if (!isKind(theirs, entry.kind) || !isKind(ours, entry.kind))
        return entry.takeLooksOf(isKind(ours, entry.kind) ? *ours : *theirs);
    entry.mode = !base || ours->mode != base->mode ? ours->mode : theirs->mode;
    entry.rareTraits = !base || ours->traits() != base->traits() ? ours->rareTraits : theirs->rareTraits;
}

class Merger {
public:
    // With no purpose it completes a change, and has no conflicts.
    Merger(Store &store, const Purpose *purpose) : m_store(store), m_purpose(purpose), m_completing(!purpose)
    {
    }

    Entry mergeFolder(const std::string &path, const Hash &base, const Hash &ours, const Hash &theirs)
    {
        scan::Listing listing = listingOf(m_store, ours);
        // A change that was cut off can also have parted a file that it does not touch from its other names.
        for (const Difference &change : differences(m_store, m_completing ? ours : base, theirs)) {
            const MaybeEntry before = m_completing ? entryAt(m_store, base, change.name) : change.before;
            if (areSame(before, change.after) &&
                !(change.before && change.after &&
                  (change.before->hash == change.after->hash || change.before->kind == Kind::Folder) &&
                  change.before->mode == change.after->mode))
                continue;
            if (scan::isGitName(change.name) && m_purpose == &applying)
                continue;
            const std::string inner = scan::joined(path, change.name);
            m_limit.step(inner);
            const Entry *present = listing.find(change.name);
            auto [entry, beside] = resolve(inner, {before, present ? *present : MaybeEntry(), change.after});
            listing.remove(change.name);
            if (entry) {
                entry->name = change.name;
                listing.set(std::move(*entry));
            }
            if (beside && !m_completing) {
                beside->name = freeNameBeside(change.name, m_purpose->suffix, [&](const std::string &name) {
                    return listing.find(name) || entryAt(m_store, theirs, name);
                });
                conflicts.push_back({inner, m_purpose->beside + beside->name + '.'});
                listing.set(std::move(*beside));
            }
        }
        return listing.write(m_store);
    }

    std::vector<Conflict> conflicts;

private:
    Resolved resolve(const std::string &path, const Sides &sides)
    {
        const auto &[base, ours, theirs] = sides;
        if (areSame(ours, theirs) || (m_completing && differOnlyInLinks(ours, theirs)))
            return {theirs};
        // Another name of the file is no edit. A change that was cut off has given or taken some.
        if ((m_completing || !isKind(theirs, Kind::File)) && differOnlyInLinks(ours, base))
            return resolve(path, {ours, ours, theirs});
        if (isKind(theirs, Kind::LeftOut)) {
            if (m_purpose &&
                (theirs->reason == scan::Reason::TooLarge || theirs->reason == scan::Reason::Unreadable))
                conflicts.push_back(
                    {path, m_purpose == &applying
                               ? "Too large or unreadable, so it stays in the copy. Move it by hand."
                               : "Its earlier version is in no snapshot, so it stays as it is."});
            return {ours};
        }
        if (isKind(ours, Kind::LeftOut))
            return {ours, isKind(theirs, Kind::Folder) ? mergedFolder(path, {{}, {}, theirs}) : theirs};
        // The call made it unreadable, and nobody can have edited it since.
        if (m_purpose == &undoing && isKind(base, Kind::LeftOut) &&
            base->reason == scan::Reason::Unreadable && theirs)
            return {theirs};
        if (!isKind(ours, Kind::Folder) && !isKind(theirs, Kind::Folder))
            return resolveFile(path, sides);
        const std::string name = layout::nameIn(path);
        if (m_purpose == &undoing && scan::isGitName(name))
            return {name == gitName || (base && theirs)
                        ? undoInGitFolder(m_store, path, theirs, base, ours, conflicts)
                        : ours};

        const size_t earlier = conflicts.size();
        Resolved resolved = resolveFolder(path, sides);
        if (m_purpose != &applying || !scan::isDependencyName(name) || conflicts.size() == earlier)
            return resolved;
        conflicts.resize(earlier);
        conflicts.push_back(
            {path, "Both sides changed the same packages, so it stays as it is. Install them again."});
        return {ours};
    }

    Entry mergedFolder(const std::string &path, const Sides &sides)
    {
        Entry folder = mergeFolder(path, folderOf(sides.base), folderOf(sides.ours), folderOf(sides.theirs));
        if (m_completing && isKind(sides.theirs, Kind::Folder))
            folder.takeLooksOf(*sides.theirs);
        else
            takeMergedLooks(folder, sides);
        return folder;
    }

    Resolved resolveFolder(const std::string &path, const Sides &sides)
    {
        const Entry folder = mergedFolder(path, sides);
        const bool isOurs = isKind(sides.ours, Kind::Folder);
        const MaybeEntry &other = isOurs ? sides.theirs : sides.ours;
        if (isKind(other, Kind::Folder))
            return {folder};
        if (isKind(sides.base, Kind::Folder) &&
            (isEmptyFolder(folder.hash) || holdsOnlyPythonCache(m_store, folder)))
            return {other};
        if (!other || areSame(other, sides.base))
            return {folder};
        return isOurs ? Resolved{folder, other} : Resolved{other, folder};
    }

    Resolved resolveFile(const std::string &path, const Sides &sides)
    {
        const auto &[base, ours, theirs] = sides;
        const bool hadFile = base && base->kind != Kind::Folder;
        if (areSame(ours, base) || (!ours && (!hadFile || m_completing)))
            return {theirs};
        if (m_completing || (!theirs && !hadFile))
            return {ours};
        if (!ours || !theirs) {
            conflicts.push_back({path, ours ? m_purpose->keptOurs : m_purpose->tookTheirs});
            return {ours ? ours : theirs};
        }
        MaybeEntry merged = mergedFile(path, sides);
        return merged ? Resolved{merged} : Resolved{ours, theirs};
    }

    MaybeEntry mergedFile(const std::string &path, const Sides &sides)
    {
        const auto &[base, ours, theirs] = sides;
        if (!isKind(ours, Kind::File) || !isKind(theirs, Kind::File))
            return {};
        const bool hasBase = isKind(base, Kind::File);
        const bool takeOurs = ours->hash == theirs->hash || (hasBase && theirs->hash == base->hash);
        if (takeOurs || (hasBase && ours->hash == base->hash)) {
            Entry entry = takeOurs ? *ours : *theirs;
            takeMergedLooks(entry, sides);
            return entry;
        }
        if (std::max({ours->size, theirs->size, hasBase ? base->size : 0}) > largestMergedFile)
            return {};
        const auto bytes = [&](const Entry &entry) {
            return QByteArray::fromStdString(contentOf(m_store, entry));
        };
        const auto text = mergeText(hasBase ? bytes(*base) : "", bytes(*ours), bytes(*theirs),
                                    m_purpose->ourLabel, m_purpose->theirLabel);
        if (!text)
            return {};
        if (!text->clean)
            conflicts.push_back({path, m_purpose->marked});
        Entry entry = storeContent(m_store, text->bytes.toStdString(), 0);
        takeMergedLooks(entry, sides);
        return entry;
    }

    Store &m_store;
    const Purpose *m_purpose;
    bool m_completing;
    WalkLimit m_limit;
};

} // namespace

MergedTree mergeTrees(Store &store, const Hash &base, const Hash &folder, const Hash &copy)
{
    Merger merger(store, &applying);
    const Hash root = merger.mergeFolder({}, base, folder, copy).hash;
    return {root, std::move(merger.conflicts)};
}

MergedTree undoChange(Store &store, const Hash &before, const Hash &after, const Hash &present)
{
    Merger merger(store, &undoing);
    const Hash root = merger.mergeFolder({}, after, present, before).hash;
    return {root, std::move(merger.conflicts)};
}

Hash completeChange(Store &store, const Hash &from, const Hash &to, const Hash &present)
{
    return Merger(store, nullptr).mergeFolder({}, from, present, to).hash;
}

} // namespace paddock::snapshots
