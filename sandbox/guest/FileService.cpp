#include "sandbox/guest/FileService.h"

#include "sandbox/guest/gate/HardLinks.h"
#include "sandbox/layout/Traits.h"
#include "sandbox/snapshots/scan/Encoding.h"

#include <algorithm>
#include <deque>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace paddock::guest {

namespace {

constexpr size_t headBytes = 8 << 10;
constexpr int maxListedEntries = 200'000;

struct stat statusOf(const Descriptor &fd)
{
    struct stat status{};
    fstat(*fd, &status);
    return status;
}

wire::Entry entryFor(std::string path, const struct stat &status)
{
    return {std::move(path), status.st_mode, status.st_size,
            status.st_mtim.tv_sec * 1000 + status.st_mtim.tv_nsec / 1'000'000};
}

void requireRegular(const struct stat &status, const std::string &path)
{
    if (S_ISDIR(status.st_mode))
        refuse((path.empty() ? "The workspace" : path) + " is a folder, not a file.");
    if (!S_ISREG(status.st_mode))
        refuse(path + " is a pipe, socket or device, not a regular file.");
}

Descriptor openRegular(const Location &location)
{
    // O_NONBLOCK, since opening a pipe would wait for its writer.
    Descriptor file = location.open(O_RDONLY | O_NONBLOCK | O_NOCTTY, "read");
    requireRegular(statusOf(file), location.given);
    return file;
}

std::string readRange(const Descriptor &file, int64_t offset, int64_t count, const std::string &path)
{
    auto bytes = layout::readAt(*file, offset, std::clamp<int64_t>(count, 0, wire::maxTransferBytes));
    if (!bytes)
        refuseWithErrno("read", path);
    return std::move(*bytes);
}

// Picks a range of whole lines out of a file that is fed to it in pieces.
class LinePicker {
public:
    explicit LinePicker(const wire::ReadLines &request)
        : m_first(std::max<int64_t>(1, request.startLine)),
          m_last(request.endLine > 0 ? request.endLine : INT64_MAX),
          m_maxBytes(std::clamp<int64_t>(request.maxBytes, 0, wire::maxTransferBytes))
    {
        m_page.endLine = m_first - 1;
    }

    void feed(std::string_view piece)
    {
        if (m_page.size == 0)
            m_page.head = piece.substr(0, headBytes);
        m_page.size += static_cast<int64_t>(piece.size());
        while (!piece.empty()) {
            const std::string_view part = piece.substr(0, std::min(piece.find('\n'), piece.size()) + 1);
            piece.remove_prefix(part.size());
            if (std::exchange(m_atLineStart, part.ends_with('\n'))) {
                ++m_page.totalLines;
                m_lineOffset = m_page.bytes.size();
            }
            if (m_page.totalLines >= m_first && m_page.totalLines <= m_last)
                take(part);
        }
    }

    wire::ReadLines::Reply finish() { return std::move(m_page); }

private:
    void take(std::string_view part)
    {
        m_page.bytes += part;
        m_page.endLine = m_page.totalLines;
        if (m_page.bytes.size() <= m_maxBytes)
            return;
        m_last = 0;
        m_page.lineCut = m_page.endLine == m_first;
        m_page.bytes.resize(m_page.lineCut ? m_maxBytes : m_lineOffset);
        m_page.endLine -= m_page.lineCut ? 0 : 1;
    }

    const int64_t m_first;
    int64_t m_last;
    const size_t m_maxBytes;
    wire::ReadLines::Reply m_page;
    bool m_atLineStart = true;
    size_t m_lineOffset = 0;
};

std::string nameIn(const Location &location)
{
    return location.relative.substr(location.relative.rfind('/') + 1);
}

bool fill(const Descriptor &file, std::string_view bytes, bool withHoles)
{
    return file && (withHoles ? layout::writeWithHoles : layout::writeAll)(*file, bytes) &&
           fdatasync(*file) == 0;
}

// For a file with several names, all of which are to change. Gives it, still open.
Descriptor rewriteFile(const Descriptor &existing, const Location &location, std::string_view bytes)
{
    Descriptor file(open(pathOf(*existing).c_str(), O_RDWR | O_CLOEXEC));
    if (!file || !fill(file, bytes, false) || ftruncate(*file, std::ssize(bytes)) != 0)
        refuseWithErrno("write", location.given);
    return file;
}

// Gives the new file, still open.
Descriptor replaceFile(const Descriptor &folder, const Location &location, std::string_view bytes,
                       const Descriptor &existing)
{
    const struct stat old = statusOf(existing);
    const Descriptor readable(existing ? open(pathOf(*existing).c_str(), O_RDONLY | O_CLOEXEC) : -1);
    Descriptor file;
    const auto write = [&](const char *draft) {
        file = openBeneath(folder, draft, O_RDWR | O_CREAT | O_EXCL, existing ? 0600 : 0666);
        if (file && existing) {
            layout::setAttributes(*file, layout::attributesOf(*readable));
            // Only root can keep another user's ownership.
            [[maybe_unused]] const int kept = fchown(*file, old.st_uid, old.st_gid);
            fchmod(*file, old.st_mode & 0777);
        }
        return fill(file, bytes, readable && layout::hasHoles(*readable, old));
    };
    if (!layout::replaceName(*folder, nameIn(location), write))
        refuseWithErrno("write", location.given);
    // Or a power cut takes the rename back. Not every folder can be read or synced.
    fsync(*openBeneath(folder, "", O_RDONLY | O_DIRECTORY));
    return file;
}

} // namespace

wire::Entry FileService::serve(const wire::Stat &request) const
{
    const Location location = m_roots.locate(request.path);
    return entryFor(m_roots.shown(location.absolute()), statusOf(location.open(O_PATH, "find")));
}

wire::Read::Reply FileService::serve(const wire::Read &request) const
{
    const Descriptor file = openRegular(request.evenIfUnreadable ? m_roots.locate(request.path)
                                                                 : m_roots.locateForReading(request.path));
    const int64_t size = statusOf(file).st_size;
    const int64_t offset = std::clamp<int64_t>(request.offset, 0, size);
    return {readRange(file, offset, std::min(request.maxBytes, size - offset), request.path), size};
}

wire::ReadLines::Reply FileService::serve(const wire::ReadLines &request) const
{
    const Descriptor file = openRegular(m_roots.locateForReading(request.path));
    const int64_t size = statusOf(file).st_size;
    if (size > m_fileBytes)
        refuse(request.path + " is larger than the file size limit of " + std::to_string(m_fileBytes) +
               " bytes (limits.fileBytes). Read a part of it with a command such as head.");
    LinePicker picker(request);
    constexpr int64_t pieceBytes = wire::chunkBytes;
    std::string whole;
    for (int64_t offset = 0; offset < size; offset += pieceBytes) {
        const std::string piece = readRange(file, offset, std::min(pieceBytes, size - offset), request.path);
        picker.feed(piece);
        whole += size <= wire::maxVersionedBytes ? piece : "";
    }
    wire::ReadLines::Reply page = picker.finish();
    if (const scan::Hash hash = scan::hashOf(whole); size <= wire::maxVersionedBytes)
        page.version = {hash.begin(), hash.end()};
    return page;
}

// Breadth first, so that a huge folder deep down cannot crowd out what lies near the top.
wire::List::Reply FileService::serve(const wire::List &request) const
{
    const Location location = m_roots.locate(request.path);
    const std::string absolute = location.absolute();
    const Descriptor top = location.open(O_RDONLY | O_DIRECTORY, "list");
    const size_t maxEntries = std::clamp(request.maxEntries, 0, maxListedEntries);

    wire::List::Reply listing;
    std::deque<std::pair<std::string, int>> waiting{{"", 1}};
    for (; !waiting.empty() && !listing.truncated; waiting.pop_front()) {
        const auto [relative, depth] = waiting.front();
        const Descriptor folder = openBeneath(top, relative, O_PATH | O_DIRECTORY);
        for (const std::string &name : layout::namesIn(pathOf(*folder))) {
            const std::string path = joined(relative, name);
            struct stat status{};
            if ((name.starts_with('.') && !request.includeHidden) ||
                m_roots.isHidden(joined(absolute, path)) ||
                fstatat(*folder, name.c_str(), &status, AT_SYMLINK_NOFOLLOW) != 0)
                continue;
            listing.truncated = listing.entries.size() == maxEntries;
            if (listing.truncated)
                break;
            listing.entries.push_back(entryFor(path, status));
            if (S_ISDIR(status.st_mode) && depth < request.depth &&
                std::ranges::count(request.unopened, name) == 0)
                waiting.emplace_back(path, depth + 1);
        }
    }
    // With the slash first, a folder's content comes straight after it: a, a/b, a.txt.
    const auto rank = [](char letter) { return letter == '/' ? 0 : static_cast<uint8_t>(letter); };
    std::ranges::sort(listing.entries, [&](const wire::Entry &left, const wire::Entry &right) {
        return std::ranges::lexicographical_compare(left.path, right.path, {}, rank, rank);
    });
    return listing;
}

Descriptor FileService::makeFoldersOf(const Location &location) const
{
    umask(m_creationMask);
    Descriptor folder = openBeneath(location.root->folder, "", O_PATH | O_DIRECTORY);
    std::string path = location.root->base;
    for (const std::string &name : layout::split(layout::parentOf(location.relative), '/')) {
        path = joined(path, name);
        if (!layout::isFolder(path))
            m_guard.prepare(path);
        if (mkdirat(*folder, name.c_str(), 0777) != 0 && errno != EEXIST)
            refuseWithErrno("make the folders of", location.given);
        folder = openBeneath(folder, name, O_PATH | O_DIRECTORY);
        if (!folder)
            refuseWithErrno("make the folders of", location.given);
    }
    m_guard.prepare(location.absolute());
    return folder;
}

wire::Inspect::Reply FileService::serve(const wire::Inspect &request) const
{
    const auto lock = m_guard.lock();
    const std::string path = m_roots.locateForChange(request.path).absolute();
    return {path, m_guard.code().guards(path) ? m_guard.code().why(path) : ""};
}

// All are checked before any is placed, since a person approved them together.
wire::Nothing FileService::serve(const wire::Release &request) const
{
    const auto lock = m_guard.lock();
    for (const wire::HeldFile &file : request.held.files) {
        const Content present = guard::contentAt(file.path).value_or(Content());
        const Content &shown = file.onlyShown && !file.before ? file.after : file.before;
        if (!m_guard.code().isInArea(file.path) && !file.onlyShown)
            refuse(file.path + " is no longer writable in the sandbox.");
        if (present && present.bytes != shown.bytes && present.bytes != file.after.bytes)
            refuse(m_roots.shown(file.path) + " has changed since it was shown.");
    }
    const OpenRoot everything{.folder = Descriptor(open("/", O_PATH | O_CLOEXEC)), .base = "/"};
    for (const wire::HeldFile &file : request.held.files) {
        const Location location{&everything, file.path.substr(1), m_roots.shown(file.path)};
        if (!file.onlyShown && !guard::place(*makeFoldersOf(location), nameIn(location), file.after))
            refuseWithErrno("write", location.given);
    }
    return {};
}

wire::Write::Reply FileService::serve(const wire::Write &request) const
{
    const auto lock = m_guard.lock();
    const Location location = m_roots.locateForChange(request.path);
    if (const std::string path = location.absolute(); path != request.approved && m_guard.code().guards(path))
        refuse(m_roots.shown(path) + " changes only with the user's approval, because " +
               m_guard.code().why(path) + '.');
    const auto size = static_cast<int64_t>(request.bytes.size());
    if (request.path.ends_with('/'))
        refuse(request.path + " names a folder, not a file.");
    if (size > m_fileBytes)
        refuse(request.path + " would be larger than the file size limit of " + std::to_string(m_fileBytes) +
               " bytes (limits.fileBytes).");

    const Descriptor existing = openBeneath(location.root->folder, location.relative, O_PATH);
    if (!existing && errno != ENOENT)
        refuseWithErrno("write", request.path);
    const struct stat old = statusOf(existing);
    if (existing) {
        requireRegular(old, request.path);
        if (const std::string why = m_guard.frozen().why(location.absolute()); !why.empty())
            refuse(why);
        // The rename would succeed even on a file that its owner has made read-only.
        if (access(pathOf(*existing).c_str(), W_OK) != 0)
            refuseWithErrno("write", request.path);
    }
    if (isWithin(location.absolute(), m_roots.workspace()))
        m_quota.admit(size - old.st_size);

    const Descriptor folder = makeFoldersOf(location);
    const Descriptor file = old.st_nlink > 1 && HardLinks(m_guard, m_areas).changesInPlace(old)
                                ? rewriteFile(existing, location, request.bytes)
                                : replaceFile(folder, location, request.bytes, existing);
    const std::string stored = readRange(file, 0, statusOf(file).st_size, request.path);

    const scan::Hash hash = scan::hashOf(stored);
    return {.size = static_cast<int64_t>(stored.size()),
            .lines = std::ranges::count(stored, '\n') + (!stored.empty() && stored.back() != '\n'),
            .sha256 = {hash.begin(), hash.end()},
            .created = !existing};
}

} // namespace paddock::guest
