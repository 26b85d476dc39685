#include "sandbox/snapshots/Trees.h"

#include <algorithm>

namespace paddock::snapshots {

using scan::Page;
using scan::PagePlace;

namespace {

Page pageAt(Store &store, const Hash &hash, PagePlace place)
{
    return hash == Hash() ? Page() : scan::parsePage(store.get(hash), place);
}

void collect(Store &store, Page page, PagePlace place, std::vector<Entry> &entries)
{
    std::ranges::move(page.entries, std::back_inserter(entries));
    for (int digit = 0; digit < Page::fanOut; ++digit) {
        if (const auto &child = page.children[digit])
            collect(store, pageAt(store, *child, place.child(digit)), place.child(digit), entries);
    }
}

void collectUnshared(Store &store, const std::array<Hash, 2> &hashes, PagePlace place,
                     std::array<std::vector<Entry>, 2> &entries)
{
    if (hashes[0] == hashes[1])
        return;
    std::array pages{pageAt(store, hashes[0], place), pageAt(store, hashes[1], place)};
    if (!pages[0].isBranch || !pages[1].isBranch) {
        collect(store, std::move(pages[0]), place, entries[0]);
        collect(store, std::move(pages[1]), place, entries[1]);
        return;
    }
    for (int digit = 0; digit < Page::fanOut; ++digit)
        collectUnshared(
            store, {pages[0].children[digit].value_or(Hash()), pages[1].children[digit].value_or(Hash())},
            place.child(digit), entries);
}

MaybeEntry entryNamed(Store &store, Hash hash, std::string_view name)
{
    for (PagePlace place;;) {
        Page page = pageAt(store, hash, place);
        if (!page.isBranch) {
            const auto found = std::ranges::find(page.entries, name, &Entry::name);
            return found == page.entries.end() ? MaybeEntry() : std::move(*found);
        }
        const int digit = place.digitOf(name);
        hash = page.children[digit].value_or(Hash());
        place = place.child(digit);
    }
}

Entry replaceBeneath(Store &store, const Hash &folder, std::string_view path, MaybeEntry entry)
{
    constexpr uint16_t folderMode = 0755;
    const size_t slash = path.find('/');
    const std::string_view name = path.substr(0, slash);
    scan::Listing listing = listingOf(store, folder);
    if (slash != std::string_view::npos) {
        const Entry *found = listing.find(name);
        const bool isFolder = found && found->kind == Kind::Folder;
        if (!isFolder && !entry)
            return listing.write(store);
        const Entry inner = isFolder ? *found : Entry{.mode = folderMode};
        entry = replaceBeneath(store, inner.hash, path.substr(slash + 1), std::move(entry));
        entry->takeLooksOf(inner);
    }
    listing.remove(name);
    if (entry) {
        entry->name = name;
        listing.set(std::move(*entry));
    }
    return listing.write(store);
}

std::vector<Hash> piecesOf(Store &store, const Entry &entry)
{
    if (entry.size <= scan::chunkBytes)
        return {entry.hash};
    const std::string list = store.get(entry.hash);
    std::vector<Hash> pieces;
    for (scan::Decoder decoder(list); !decoder.rest().empty();)
        pieces.push_back(decoder.hash());
    return pieces;
}

struct ChangeWalk {
    Store &store;
    GitFolders git;
    const ChangeVisitor &visit;
    WalkLimit limit;

    void folder(const std::string &path, const Hash &before, const Hash &after)
    {
        for (const Difference &difference : differences(store, before, after)) {
            if (!isKind(difference.before, Kind::LeftOut) && !isKind(difference.after, Kind::LeftOut))
                entry(scan::joined(path, difference.name), difference);
        }
    }

    bool differInContent(const Hash &before, const Hash &after, int depth = 0)
    {
        scan::expectWellFormed(depth <= scan::maxFolderDepth);
        return std::ranges::any_of(differences(store, before, after), [&](const Difference &inner) {
            limit.step({});
            if (isKind(inner.before, Kind::Folder) && isKind(inner.after, Kind::Folder))
                return differInContent(inner.before->hash, inner.after->hash, depth + 1);
            return !isKind(inner.before, Kind::LeftOut) && !isKind(inner.after, Kind::LeftOut);
        });
    }

    void entry(const std::string &path, const Difference &difference)
    {
        limit.step(path);
        const auto &[name, before, after] = difference;
        const bool wasFolder = isKind(before, Kind::Folder);
        const bool isFolder = isKind(after, Kind::Folder);
        if (!wasFolder && !isFolder)
            return visit(path, before, after);
        if (scan::isGitName(name))
            return git == GitFolders::AsOneChange ? visit(path, before, after) : void();
        if (scan::isDependencyName(name))
            return !wasFolder || !isFolder || differInContent(before->hash, after->hash)
                       ? visit(path, before, after)
                       : void();
        if (wasFolder && isFolder && (before->mode != after->mode || before->traits() != after->traits()))
            visit(path, before, after);
        if (before && (!wasFolder || (!isFolder && isEmptyFolder(before->hash))))
            visit(path, before, {});
        folder(path, folderOf(before), folderOf(after));
        if (after && (!isFolder || (!wasFolder && isEmptyFolder(after->hash))))
            visit(path, {}, after);
    }
};

void visitLeftOut(Store &store, const Hash &folder, const std::string &path, WalkLimit &limit,
                  const std::function<void(const std::string &, const Entry &)> &visit)
{
    for (const Entry &entry : entriesOf(store, folder)) {
        // There it is only what Python compiled.
        if (entry.leftOutCount() == 0 || (entry.kind == Kind::Folder && scan::isDependencyName(entry.name)))
            continue;
        const std::string inner = scan::joined(path, entry.name);
        limit.step(inner);
        if (entry.kind == Kind::Folder)
            visitLeftOut(store, entry.hash, inner, limit, visit);
        else
            visit(inner, entry);
    }
}

} // namespace

bool isKind(const MaybeEntry &entry, Kind kind)
{
    return entry && entry->kind == kind;
}

bool areSame(const MaybeEntry &left, const MaybeEntry &right)
{
    return left && right ? left->sameAs(*right) : !left && !right;
}

Hash folderOf(const MaybeEntry &entry)
{
    return isKind(entry, Kind::Folder) ? entry->hash : Hash();
}

bool isEmptyFolder(const Hash &folder)
{
    static const Hash empty = scan::hashOf(scan::emptyPage);
    return folder == empty || folder == Hash();
}

std::vector<Entry> entriesOf(Store &store, const Hash &folder)
{
    std::vector<Entry> entries;
    collect(store, pageAt(store, folder, {}), {}, entries);
    std::ranges::sort(entries, {}, &Entry::name);
    return entries;
}

scan::Listing listingOf(Store &store, const Hash &folder)
{
    scan::Listing listing;
    for (Entry &entry : entriesOf(store, folder))
        listing.set(std::move(entry));
    return listing;
}

MaybeEntry entryAt(Store &store, const Hash &root, std::string_view path)
{
    MaybeEntry entry = Entry{.kind = Kind::Folder, .hash = root};
    while (entry && !path.empty()) {
        const std::string_view name = path.substr(0, path.find('/'));
        entry = entryNamed(store, folderOf(entry), name);
        path.remove_prefix(std::min(path.size(), name.size() + 1));
    }
    return entry;
}

Hash withEntry(Store &store, const Hash &root, std::string_view path, const MaybeEntry &entry)
{
    return replaceBeneath(store, root, path, entry).hash;
}

bool holdsOnlyPythonCache(Store &store, const Entry &folder)
{
    return folder.size == 1 && entriesOf(store, folder.hash).size() == 1 &&
           isKind(entryAt(store, folder.hash, scan::pythonCacheName), Kind::LeftOut);
}

std::vector<std::string> pathsToKeep(Store &store, const Hash &before, const Hash &after, bool byCall,
                                     uint64_t maxFileBytes)
{
    std::vector<std::string> paths;
    WalkLimit limit;
    for (std::vector<std::tuple<std::string, Hash, Hash>> waiting{{"", before, after}}; !waiting.empty();) {
        const auto [folder, old, fresh] = waiting.back();
        waiting.pop_back();
        for (const auto &[name, was, is] : differences(store, old, fresh)) {
            if (!is || is->leftOutCount() == 0 || isKind(was, Kind::LeftOut))
                continue;
            const std::string path = scan::joined(folder, name);
            limit.step(path);
            if (is->kind == Kind::Folder)
                waiting.emplace_back(path, folderOf(was), is->hash);
            else if (is->reason == scan::Reason::TooLarge
                         ? byCall || (isKind(was, Kind::File) && was->size > maxFileBytes)
                         : is->reason == scan::Reason::Cache && was &&
                               (byCall || entryAt(store, folderOf(was), scan::cacheTagName)))
                paths.push_back(path);
        }
    }
    return paths;
}

void readContent(Store &store, const Entry &entry, const std::function<bool(std::string_view)> &piece)
{
    uint64_t size = 0;
    for (const Hash &hash : piecesOf(store, entry)) {
        const std::string bytes = store.get(hash);
        size += bytes.size();
        scan::expectWellFormed(size <= entry.size);
        if (!piece(bytes))
            return;
    }
    scan::expectWellFormed(size == entry.size);
}

std::string contentOf(Store &store, const Entry &entry, uint64_t limit)
{
    std::string content;
    readContent(store, entry, [&](std::string_view piece) {
        content += piece.substr(0, limit - content.size());
        return content.size() < limit;
    });
    return content;
}

Entry storeContent(Store &store, std::string_view bytes, uint16_t mode)
{
    Entry entry = scan::storePieces(
        store, [&](uint64_t offset) { return std::string(bytes.substr(offset, scan::chunkBytes)); });
    entry.mode = mode;
    return entry;
}

std::vector<Difference> differences(Store &store, const Hash &before, const Hash &after)
{
    std::array<std::vector<Entry>, 2> entries;
    collectUnshared(store, {before, after}, {}, entries);
    std::map<std::string_view, std::array<const Entry *, 2>> sides;
    for (size_t side = 0; side < entries.size(); ++side) {
        for (const Entry &entry : entries[side])
            sides[entry.name][side] = &entry;
    }
    std::vector<Difference> found;
    for (const auto &[name, pair] : sides) {
        if (!pair[0] || !pair[1] || !pair[0]->sameAs(*pair[1]))
            found.push_back(
                {std::string(name), pair[0] ? *pair[0] : MaybeEntry(), pair[1] ? *pair[1] : MaybeEntry()});
    }
    return found;
}

void WalkLimit::step(const std::string &path)
{
    constexpr uint64_t maxSteps = 5'000'000;
    if (++m_steps > maxSteps)
        throw Failure("More than 5,000,000 files differ. Leave large folders out of snapshots.");
    scan::expectWellFormed(std::ranges::count(path, '/') <= scan::maxFolderDepth);
}

void forEachChange(Store &store, const Hash &before, const Hash &after, GitFolders git,
                   const ChangeVisitor &visit)
{
    ChangeWalk{store, git, visit, {}}.folder({}, before, after);
}

void forEachLeftOut(Store &store, const Hash &root,
                    const std::function<void(const std::string &, const Entry &)> &visit)
{
    WalkLimit limit;
    visitLeftOut(store, root, {}, limit, visit);
}

std::vector<Hash> reachableFrom(Store &store, const std::vector<Hash> &roots)
{
    // A file may hold the very bytes of a page or a list, so being live does not mean having been opened.
    std::set<Hash> live;
    std::set<Hash> openedLists;
    std::set<std::pair<Hash, PagePlace>> openedPages;
    std::vector<std::pair<Hash, PagePlace>> waiting;
    waiting.reserve(roots.size());
    for (const Hash &root : roots)
        waiting.emplace_back(root, PagePlace());

    const auto unlessDamaged = [](const auto &read) {
        try {
            return read();
        } catch (const scan::Damage &) {
            return decltype(read())();
        }
    };
    while (!waiting.empty()) {
        const std::pair<Hash, PagePlace> next = waiting.back();
        waiting.pop_back();
        if (!openedPages.insert(next).second || !store.has(next.first))
            continue;
        live.insert(next.first);
        const Page page = unlessDamaged([&] { return pageAt(store, next.first, next.second); });
        for (int digit = 0; digit < Page::fanOut; ++digit) {
            if (page.children[digit])
                waiting.emplace_back(*page.children[digit], next.second.child(digit));
        }
        for (const Entry &entry : page.entries) {
            live.insert(entry.hash);
            if (entry.kind == Kind::Folder) {
                waiting.emplace_back(entry.hash, PagePlace());
            } else if (entry.size > scan::chunkBytes && openedLists.insert(entry.hash).second) {
                for (const Hash &piece : unlessDamaged([&] { return piecesOf(store, entry); }))
                    live.insert(piece);
            }
        }
    }
    return {live.begin(), live.end()};
}

} // namespace paddock::snapshots
