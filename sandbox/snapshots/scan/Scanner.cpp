#include "sandbox/snapshots/scan/Scanner.h"

#include "sandbox/snapshots/scan/Glances.h"

#include <algorithm>
#include <climits>
#include <cstring>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace paddock::scan {

namespace {

constexpr uint64_t namesPerProgress = 512;
constexpr size_t maxUnsaved = 10'000;
constexpr size_t maxTimesBytes = 16 << 20;

Entry leftOut(Reason reason)
{
    return {.kind = Kind::LeftOut, .reason = reason};
}

layout::Attributes storableAttributes(int file)
{
    layout::Attributes attributes = layout::attributesOf(file);
    size_t bytes = 0;
    std::erase_if(attributes, [&](const auto &one) {
        return (bytes += one.first.size() + one.second.size() + 4) > Traits::maxAttributeBytes;
    });
    return attributes;
}

// File times come from a clock that ticks slowly, so a file this fresh could change again unnoticed.
bool isTooFresh(const struct stat &info, bool watched)
{
    const bool preciseTimes = watched && info.st_ctim.tv_nsec != 0;
    timespec now{};
    clock_gettime(CLOCK_REALTIME, &now);
    return nanoseconds(now) - nanoseconds(info.st_ctim) < (preciseTimes ? 25'000'000 : 3'000'000'000);
}

// What a name is worth after a system call on it has failed.
std::optional<Entry> afterError(Folder &folder, const std::string &name, const std::string &folderPath)
{
    if (errno == EACCES || errno == EPERM)
        return leftOut(Reason::Unreadable);
    if (errno == ENOENT)
        return std::nullopt;
    if (errno != ELOOP && errno != ENOTDIR && errno != EINVAL && errno != ENXIO && errno != ESTALE)
        throwSystemError("read", joined(folderPath, name));
    folder.markDirty(name); // it was swapped for something else just now
    return std::nullopt;
}

uint64_t digestOf(const Entry &entry)
{
    if (entry.kind == Kind::File)
        return scan::digestOf(entry.name, entry.stamp);
    Encoder encoder;
    encodeEntry(encoder, entry);
    return scan::digestOf(encoder.bytes, 0);
}

// All its pages have been written.
Summary summaryOf(Listing &listing)
{
    struct NoSink : ObjectSink {
        Hash put(std::string_view bytes) override { return hashOf(bytes); }
    } nowhere;
    const Entry whole = listing.write(nowhere);
    Summary summary{whole.hash, whole.size, 0, listing.stamps()};
    for (const Entry *entry : listing.entries())
        summary.digest += digestOf(*entry);
    return summary;
}

void update(Folder &folder, const std::string &name, std::optional<Entry> entry)
{
    if (!entry || entry->kind != Kind::Folder)
        folder.subfolders.erase(name);
    entry ? folder.listing->set(std::move(*entry)) : folder.listing->remove(name);
}

void encodeFolder(Encoder &encoder, const Folder &folder)
{
    const Summary summary = folder.listing ? summaryOf(*folder.listing) : folder.summary.value_or(Summary());
    encoder.hash(summary.hash).number(summary.leftOut).number(summary.digest);
    encoder.text(
        {reinterpret_cast<const char *>(summary.stamps.data()), summary.stamps.size() * sizeof(uint64_t)});
    encoder.number(folder.subfolders.size());
    for (const auto &[name, inner] : folder.subfolders)
        encodeFolder(encoder.text(name), *inner);
}

void decodeFolder(Decoder &decoder, Folder &folder, int depth)
{
    expectWellFormed(depth <= maxFolderDepth);
    Summary summary{decoder.hash(), decoder.number(), decoder.number()};
    const std::string_view stamps = decoder.text();
    summary.stamps.resize(stamps.size() / sizeof(uint64_t));
    stamps.copy(reinterpret_cast<char *>(summary.stamps.data()), summary.stamps.size() * sizeof(uint64_t));
    if (summary.hash != Hash())
        folder.summary = std::move(summary);
    for (uint64_t left = decoder.number(); left > 0; --left)
        decodeFolder(decoder, folder.subfolder(std::string(decoder.text())), depth + 1);
}

} // namespace

int64_t FileTime::keyOf(std::string_view path, const Hash &content)
{
    int64_t key = 0;
    std::memcpy(&key, content.data(), sizeof key);
    return (key ^ static_cast<int64_t>(std::hash<std::string_view>()(path))) | 1;
}

Scanner::Scanner(std::string path, Rules rules, std::string_view cache)
    : m_path(std::move(path)),
      m_rules(std::move(rules)),
      m_watcher(m_rules.maxWatches),
      m_root(m_watcher, nullptr, {})
{
    Decoder decoder(cache);
    if (!cache.empty())
        decodeFolder(decoder, m_root, 0);
}

std::string Scanner::cache() const
{
    Encoder encoder;
    encodeFolder(encoder, m_root);
    return std::move(encoder.bytes);
}

Scanned Scanner::scan(const ScanRequest &request, ScanSink &sink)
{
    m_sink = &sink;
    m_result = {};
    m_full = !m_watcher.markChanges() || request.full || m_root.identity == std::pair<uint64_t, uint64_t>();
    // A mapping that has gone since the last scan may have been written to first.
    for (const std::string &path : std::exchange(m_mapped, request.mapped))
        markMapped(path);
    for (const std::string &path : m_mapped)
        markMapped(path);
    for (const std::string &path : request.kept) {
        m_kept.insert(path);
        markMapped(path);
    }

    const auto refreshRoot = [&] {
        if (m_full) {
            m_unsaved.clear();
            m_outside = layout::outsideGitFolder(m_path);
            glanceAhead(m_root, *openFolder(m_path), m_rules.maxFileBytes,
                        [this](uint64_t seen) { m_sink->progress(seen); });
        }
        m_linked.clear();
        return refreshFolder({m_root, *openFolder(m_path), {}, 0});
    };
    const std::map<Inode, Names> earlier = m_linked;
    Entry root = refreshRoot();
    const bool mayLackNames = std::ranges::any_of(m_linked, [&](const auto &file) {
        const auto &[inode, names] = file;
        return names.paths.size() < names.count && (!earlier.contains(inode) || earlier.at(inode) != names);
    });
    // inotify does not say which other name a new hard link shares its bytes with.
    if (mayLackNames && !std::exchange(m_full, true))
        root = refreshRoot();
    std::map<Inode, std::string> firstNames;
    for (const auto &[inode, names] : m_linked) {
        if (names.paths.size() > 1)
            firstNames[inode] = *names.paths.begin();
    }
    m_full = false;
    if (std::exchange(m_firstNames, firstNames) != firstNames)
        root = refreshRoot();

    for (const std::string &path : m_mapped)
        markMapped(path);
    m_result.root = root.hash;
    m_result.leftOut = root.size;
    m_result.unsaved.assign(m_unsaved.begin(), m_unsaved.end());
    return std::move(m_result);
}

void Scanner::markMapped(const std::string &path)
{
    Folder *folder = &m_root;
    size_t start = 0;
    for (size_t slash = path.find('/'); slash != std::string::npos; slash = path.find('/', start)) {
        const auto next = folder->subfolders.find(path.substr(start, slash - start));
        if (next == folder->subfolders.end())
            return;
        folder = next->second.get();
        start = slash + 1;
    }
    if (const std::string name = path.substr(start); isValidName(name))
        folder->markWritten(name);
}

Entry Scanner::refreshFolder(const Visit &visit)
{
    Folder &folder = visit.folder;
    struct stat info{};
    if (fstat(visit.descriptor, &info) != 0)
        throwSystemError("read", joined(m_path, visit.path));
    const std::pair<uint64_t, uint64_t> identity(info.st_dev, info.st_ino);
    const bool replaced = std::exchange(folder.identity, identity) != identity;
    const std::set<std::string> dirty = std::exchange(folder.dirty, {});

    if (m_full || replaced || folder.watch < 0 || (!dirty.empty() && !load(folder))) {
        relist(visit);
    } else {
        for (const std::string &name : dirty)
            update(folder, name, visitName(visit, name));
    }
    folder.written.clear();
    Entry entry =
        folder.listing
            ? folder.listing->write(*m_sink)
            : Entry{.kind = Kind::Folder, .size = folder.summary->leftOut, .hash = folder.summary->hash};
    if (folder.listing && (m_full || replaced) && m_sink->fetch && folder.dirty.empty())
        folder.summary = summaryOf(*std::exchange(folder.listing, {}));
    entry.mode = info.st_mode & 07777;
    entry.setTraits({.attributes = storableAttributes(visit.descriptor)});
    return entry;
}

// False when the folder has to be listed anew.
bool Scanner::load(Folder &folder) const
{
    if (folder.listing)
        return true;
    const std::optional<Summary> summary = std::exchange(folder.summary, {});
    const bool isStored = summary && m_sink->fetch;
    folder.listing =
        std::make_unique<Listing>(isStored ? Listing::read(summary->hash, m_sink->fetch) : Listing());
    if (isStored)
        folder.listing->setStamps(summary->stamps);
    return isStored;
}

// Watches first, so that nothing can change unseen between the listing and the watch.
void Scanner::relist(const Visit &visit)
{
    Folder &folder = visit.folder;
    std::unique_ptr<Glance> glance = std::move(folder.glance);
    if (!glance || glance->identity != folder.identity || folder.watch < 0)
        m_watcher.watch(folder, visit.descriptor);
    if (!folder.summary || !folder.written.empty())
        glance = nullptr;
    else if (!glance || glance->identity != folder.identity)
        glance = glanceAt(visit.descriptor, m_rules.maxFileBytes, !visit.isOrdinary());
    const auto keepOnly = [&](std::vector<std::string> &names) {
        if (visit.depth == 0 && !m_outside.empty())
            names.insert(std::ranges::lower_bound(names, layout::outsideGitName), layout::outsideGitName);
        std::erase_if(folder.subfolders,
                      [&](const auto &inner) { return !std::ranges::binary_search(names, inner.first); });
    };

    std::map<std::string, std::optional<Entry>> examined;
    if (glance) {
        keepOnly(glance->others);
        count(glance->plainFiles);
        for (const std::string &name : glance->others) {
            if (const auto &entry = examined[name] = visitName(visit, name))
                glance->digest += digestOf(*entry);
        }
        if (folder.summary && folder.summary->digest == glance->digest)
            return;
    }

    std::vector<std::string> names = namesIn(visit.descriptor);
    keepOnly(names);
    load(folder);
    for (const Entry *entry : folder.listing->entries()) {
        if (!std::ranges::binary_search(names, entry->name))
            folder.listing->remove(entry->name);
    }
    for (const std::string &name : names)
        update(folder, name, examined.contains(name) ? examined[name] : visitName(visit, name));
}

void Scanner::count(uint64_t names)
{
    m_result.visited += names;
    if (m_result.visited % namesPerProgress < names) {
        m_sink->progress(m_result.visited);
        m_sink->takeTimes(m_result.times);
    }
}

std::optional<Entry> Scanner::visitName(const Visit &visit, const std::string &name)
{
    count();
    std::optional<Entry> entry = examine(visit, name);
    if (entry && (entry->reason == Reason::TooLarge || entry->reason == Reason::Unreadable ||
                  entry->reason == Reason::TooDeep)) {
        if (m_unsaved.size() < maxUnsaved)
            m_unsaved.insert(joined(visit.path, name));
    } else if (!m_unsaved.empty()) {
        m_unsaved.erase(joined(visit.path, name));
    }
    if (entry)
        entry->name = name;
    return entry;
}

std::optional<Entry> Scanner::examine(const Visit &visit, const std::string &name)
{
    if (visit.depth == 0 && name == stagingName)
        return std::nullopt;
    if (visit.depth == 0 && name == layout::outsideGitName && !m_outside.empty())
        return examineOutside(visit);
    // No command can remove these, and they may be huge.
    if ((name == "objects" || name == "lfs") && !m_outside.empty() &&
        visit.path.starts_with(layout::outsideGitName) && visit.path.find("/refs") == std::string::npos)
        return std::nullopt;
    struct stat info{};
    if (fstatat(visit.descriptor, name.c_str(), &info, AT_SYMLINK_NOFOLLOW) != 0)
        return afterError(visit.folder, name, visit.path);
    if (S_ISDIR(info.st_mode))
        return examineFolder(visit, name);
    if (S_ISREG(info.st_mode))
        return examineFile(visit, name, info);
    return S_ISLNK(info.st_mode) ? examineLink(visit, name) : leftOut(Reason::Special);
}

std::optional<Entry> Scanner::examineOutside(const Visit &visit)
{
    const Descriptor folder(open(m_outside.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    if (!folder)
        return std::nullopt;
    return refreshFolder(
        {visit.folder.subfolder(layout::outsideGitName), *folder, layout::outsideGitName, 1, false, true});
}

std::optional<Entry> Scanner::examineFolder(const Visit &visit, const std::string &name)
{
    std::string path = joined(visit.path, name);
    if (path == m_rules.dataFolder)
        return leftOut(Reason::DataFolder);
    const bool isKept =
        visit.isForGit || m_kept.contains(path) || std::ranges::count(m_rules.keptNames, name) > 0;
    if (!isKept && std::ranges::count(m_rules.leftOutNames, name) > 0)
        return leftOut(Reason::Named);
    if (visit.depth >= maxFolderDepth)
        return leftOut(Reason::TooDeep);
    const Descriptor descriptor = openSubfolder(visit.descriptor, name);
    if (!descriptor)
        return afterError(visit.folder, name, visit.path);

    struct stat tag{};
    const bool found = fstatat(*descriptor, cacheTagName, &tag, AT_SYMLINK_NOFOLLOW) == 0;
    if (!found && errno != ENOENT)
        return afterError(visit.folder, name, visit.path);
    // uv and virtualenv tag the environments that they make.
    const bool isInstalled = visit.isInstalled || isDependencyName(name) ||
                             (found && faccessat(*descriptor, "pyvenv.cfg", F_OK, 0) == 0);
    if (found && S_ISREG(tag.st_mode) && !isKept && !isInstalled && !isGitName(name)) {
        visit.folder.markDirty(name); // it is not watched, and its tag may go
        return leftOut(Reason::Cache);
    }
    return refreshFolder({visit.folder.subfolder(name), *descriptor, std::move(path), visit.depth + 1,
                          isInstalled, visit.isForGit || isGitName(name)});
}

// Gives the first of the file's paths, if it has several here.
std::string Scanner::noteLink(const Visit &visit, const std::string &name, const struct stat &info)
{
    if (info.st_nlink < 2 || !visit.isOrdinary())
        return {};
    const Inode inode(info.st_dev, info.st_ino);
    visit.folder.markDirty(name); // a write through its other name raises no event here
    m_linked[inode].paths.insert(joined(visit.path, name));
    m_linked[inode].count = info.st_nlink;
    return m_firstNames.contains(inode) ? m_firstNames.at(inode) : "";
}

std::optional<Entry> Scanner::examineFile(const Visit &visit, const std::string &name,
                                          const struct stat &info)
{
    const std::string linkedTo = noteLink(visit, name, info);
    const auto size = static_cast<uint64_t>(info.st_size);
    if (size > m_rules.maxFileBytes &&
        (size > largestFileBytes || (!visit.isInstalled && !m_kept.contains(joined(visit.path, name)))))
        return leftOut(Reason::TooLarge);
    load(visit.folder);
    if (const Entry *known = visit.folder.listing->find(name);
        known && known->stamp == stampOf(info) && !visit.folder.written.contains(name)) {
        Entry entry = *known;
        if (linkedTo != known->traits().linkedTo)
            entry.setTraits({linkedTo, known->traits().hasHoles, known->traits().attributes});
        return entry;
    }

    const Descriptor file(
        openat(visit.descriptor, name.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
    struct stat opened{};
    if (!file || fstat(*file, &opened) != 0)
        return afterError(visit.folder, name, visit.path);
    if (!S_ISREG(opened.st_mode))
        return leftOut(Reason::Special);
    const uint64_t stamp = isTooFresh(opened, visit.folder.watch >= 0) ? 0 : stampOf(opened);
    const std::string path = joined(visit.path, name);
    Entry entry = readFile(*file, opened, path);
    entry.stamp = stamp;
    entry.setTraits({linkedTo, layout::hasHoles(*file, opened), storableAttributes(*file)});
    if (const FileTime record{FileTime::keyOf(path, entry.hash), nanoseconds(opened.st_mtim)};
        visit.isOrdinary() && m_result.times.size() < maxTimesBytes)
        m_result.times.append(reinterpret_cast<const char *>(&record), sizeof record);
    return entry;
}

// Reads no further than the size that stat gave: a file that grows meanwhile is dirty again anyway.
Entry Scanner::readFile(int file, const struct stat &info, const std::string &path)
{
    ++m_result.hashed;
    const uint64_t size = std::min(static_cast<uint64_t>(info.st_size), largestFileBytes);
    Entry entry = storePieces(*m_sink, [&](uint64_t offset) {
        if (offset > 0)
            m_sink->progress(m_result.visited);
        return readAt(file, offset, std::min<uint64_t>(chunkBytes, size - offset), path);
    });
    entry.mode = info.st_mode & 07777;
    return entry;
}

std::optional<Entry> Scanner::examineLink(const Visit &visit, const std::string &name)
{
    std::array<char, PATH_MAX> buffer;
    const ssize_t size = readlinkat(visit.descriptor, name.c_str(), buffer.data(), buffer.size());
    if (size < 0)
        return afterError(visit.folder, name, visit.path);
    const std::string_view target(buffer.data(), size);
    return Entry{.kind = Kind::Link, .size = target.size(), .hash = m_sink->put(target)};
}

} // namespace paddock::scan
