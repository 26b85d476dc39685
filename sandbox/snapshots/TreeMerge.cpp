#include "sandbox/snapshots/TreeMerge.h"

#include "sandbox/snapshots/TextDiff.h"

namespace paddock::snapshots {

namespace {

constexpr uint64_t largestMergedFile = 32 << 20;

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

std::string freeNameBeside(const std::string &name, const std::function<bool(const std::string &)> &isTaken)
{
    constexpr size_t longestStem = 220;
    for (int number = 1;; ++number) {
        std::string candidate =
            name.substr(0, longestStem) + ".from-copy" + (number > 1 ? '-' + std::to_string(number) : "");
        if (!isTaken(candidate))
            return candidate;
    }
}

// The mode of whichever side changed it.
uint16_t mergedMode(const Sides &sides, Kind kind)
{
    if (!isKind(sides.theirs, kind))
        return sides.ours->mode;
    const bool oursChanged =
        isKind(sides.ours, kind) && (!sides.base || sides.ours->mode != sides.base->mode);
    return oursChanged ? sides.ours->mode : sides.theirs->mode;
}

class Merger {
public:
    Merger(Store &store, bool completing) : m_store(store), m_completing(completing) {}

    Entry mergeFolder(const std::string &path, const Hash &base, const Hash &ours, const Hash &theirs)
    {
        scan::Listing listing = listingOf(m_store, ours);
        for (const Difference &change : differences(m_store, base, theirs)) {
            if (change.name == gitName && !m_completing)
                continue;
            const std::string inner = scan::joined(path, change.name);
            m_limit.step(inner);
            const Entry *present = listing.find(change.name);
            auto [entry, beside] =
                resolve(inner, {change.before, present ? *present : MaybeEntry(), change.after});
            listing.remove(change.name);
            if (entry) {
                entry->name = change.name;
                listing.set(std::move(*entry));
            }
            if (beside && !m_completing) {
                beside->name = freeNameBeside(change.name, [&](const std::string &name) {
                    return listing.find(name) || entryAt(m_store, theirs, name);
                });
                conflicts.push_back({inner, "Changed on both sides. The copy's version is beside it, as " +
                                                beside->name + '.'});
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
        if (areSame(ours, theirs))
            return {ours};
        if (isKind(theirs, Kind::LeftOut)) {
            if (theirs->reason == scan::Reason::TooLarge || theirs->reason == scan::Reason::Unreadable)
                conflicts.push_back(
                    {path, "Too large or unreadable, so it stays in the copy. Move it by hand."});
            return {ours};
        }
        if (isKind(ours, Kind::LeftOut))
            return {ours, isKind(theirs, Kind::Folder) ? mergedFolder(path, {{}, {}, theirs}) : theirs};
        if (isKind(ours, Kind::Folder) || isKind(theirs, Kind::Folder))
            return resolveFolder(path, sides);
        return resolveFile(path, sides);
    }

    Entry mergedFolder(const std::string &path, const Sides &sides)
    {
        Entry folder = mergeFolder(path, folderOf(sides.base), folderOf(sides.ours), folderOf(sides.theirs));
        folder.mode = m_completing && isKind(sides.theirs, Kind::Folder) ? sides.theirs->mode
                                                                         : mergedMode(sides, Kind::Folder);
        return folder;
    }

    Resolved resolveFolder(const std::string &path, const Sides &sides)
    {
        const Entry folder = mergedFolder(path, sides);
        const bool isOurs = isKind(sides.ours, Kind::Folder);
        const MaybeEntry &other = isOurs ? sides.theirs : sides.ours;
        if (isKind(other, Kind::Folder))
            return {folder};
        if (isKind(sides.base, Kind::Folder) && isEmptyFolder(folder.hash))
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
            conflicts.push_back(
                {path, ours ? "Deleted in the copy but changed here. It was kept."
                            : "Deleted here but changed in the copy. The copy's version was put back."});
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
            entry.mode = mergedMode(sides, Kind::File);
            return entry;
        }
        if (std::max({ours->size, theirs->size, hasBase ? base->size : 0}) > largestMergedFile)
            return {};
        const auto bytes = [&](const Entry &entry) {
            return QByteArray::fromStdString(contentOf(m_store, entry));
        };
        const auto text =
            mergeText(hasBase ? bytes(*base) : "", bytes(*ours), bytes(*theirs), "folder", "copy");
        if (!text)
            return {};
        if (!text->clean)
            conflicts.push_back(
                {path, "Changed on both sides. Both versions are in it, between conflict markers."});
        return storeContent(m_store, text->bytes.toStdString(), mergedMode(sides, Kind::File));
    }

    Store &m_store;
    bool m_completing;
    WalkLimit m_limit;
};

} // namespace

MergedTree mergeTrees(Store &store, const Hash &base, const Hash &folder, const Hash &copy)
{
    Merger merger(store, false);
    const Hash root = merger.mergeFolder({}, base, folder, copy).hash;
    return {root, std::move(merger.conflicts)};
}

Hash completeChange(Store &store, const Hash &from, const Hash &to, const Hash &present)
{
    return Merger(store, true).mergeFolder({}, from, present, to).hash;
}

} // namespace paddock::snapshots
