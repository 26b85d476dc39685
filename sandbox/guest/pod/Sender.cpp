#include "sandbox/guest/pod/Sender.h"

#include "sandbox/protocol/Encoding.h"
#include "sandbox/protocol/Mirror.h"

#include <algorithm>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>

namespace paddock::guest::mirror {

using namespace wire::mirror;

// Names are removed last, unless they are in the way, so that a file is never in neither place.
void Sender::listChanges()
{
    m_queue.clear();
    Stamps present = look();
    if (!m_isHome)
        listMoves(present);
    if (!m_queue.empty())
        present = look();
    const auto listMissing = [&](bool inTheWay) {
        const auto isNoFolder = [&](const std::string &path) {
            return present.contains(path) && !S_ISDIR(present.at(path).mode);
        };
        for (auto known = m_known.rbegin(); known != m_known.rend(); ++known) {
            if (!present.contains(known->first) &&
                std::ranges::any_of(foldersAbove(known->first), isNoFolder) == inTheWay)
                m_queue.push_back({known->first});
        }
    };
    listMissing(true);
    for (const auto &[path, stamp] : present) {
        if (const auto known = m_known.find(path); known == m_known.end() || known->second != stamp)
            m_queue.push_back({path, stamp});
    }
    listMissing(false);
}

// At home a folder may hold what the pod never saw, which has to move with it.
void Sender::listMoves(const Stamps &present)
{
    const auto isKnownAsFile = [&](const std::string &path) {
        return m_known.contains(path) && !S_ISDIR(m_known.at(path).mode);
    };
    std::map<Stamp::Identity, std::string> displaced;
    const auto findDisplaced = [&](auto first, auto last) {
        for (; first != last; ++first) {
            const auto &[path, stamp] = *first;
            if (S_ISDIR(stamp.mode) && present.contains(path) && present.at(path).identity == stamp.identity)
                displaced.erase(stamp.identity);
            else if (S_ISDIR(stamp.mode))
                displaced[stamp.identity] = path;
        }
    };
    findDisplaced(m_known.begin(), m_known.end());
    for (const auto &[path, stamp] : present) {
        const auto found = displaced.find(stamp.identity);
        if (found == displaced.end() || !S_ISDIR(stamp.mode) || m_known.contains(path) ||
            isWithin(path, found->second) || std::ranges::any_of(foldersAbove(path), isKnownAsFile))
            continue;
        for (const std::string &folder : foldersAbove(path)) {
            if (m_known.emplace(folder, present.at(folder)).second)
                m_queue.push_back({folder, present.at(folder)});
        }
        m_queue.push_back({path, stamp, found->second});
        moveStamps(m_known, m_queue.back().movedFrom, path);
        findDisplaced(m_known.lower_bound(path + '/'), m_known.lower_bound(path + char('/' + 1)));
    }
}

std::string Sender::nextBatch()
{
    constexpr size_t overhead = 64;
    std::vector<Item> items;
    for (size_t size = 0; !m_queue.empty() && size < batchBytes;) {
        const Change &change = m_queue.front();
        std::optional<Item> item = read(change, batchBytes - size);
        if (item && change.stamp.mode == 0)
            m_known.erase(change.path);
        else if (item)
            m_known[change.path] = change.stamp;
        if (!item || item->isLast) {
            m_queue.pop_front();
            m_file = {};
        }
        if (item) {
            size += overhead + item->path.size() + item->bytes.size();
            items.push_back(std::move(*item));
        }
    }
    return (m_queue.empty() ? lastBatch : batch) + wire::encode(items);
}

Stamps Sender::look() const
{
    Stamps present;
    walk({}, present);
    return present;
}

// What cannot or should not be looked into counts as unchanged.
void Sender::walk(const std::string &prefix, Stamps &present) const
{
    const auto names = namesInFolder("./" + prefix);
    for (const std::string &name : names.value_or(Strings())) {
        const std::string path = prefix + name;
        const Stamp stamp = Stamp::of(path);
        if (S_ISDIR(stamp.mode) && isCache(path)) {
            keepAsKnown(path + '/', present);
            if (m_known.contains(path))
                present[path] = m_known.at(path);
        } else if (S_ISDIR(stamp.mode) || S_ISREG(stamp.mode) || S_ISLNK(stamp.mode)) {
            present[path] = stamp;
            if (S_ISDIR(stamp.mode))
                walk(path + '/', present);
        }
    }
    if (!names)
        keepAsKnown(prefix, present);
}

void Sender::keepAsKnown(const std::string &prefix, Stamps &present) const
{
    for (auto known = m_known.lower_bound(prefix); known != m_known.end() && known->first.starts_with(prefix);
         ++known)
        present.insert(*known);
}

// Nothing for a file that may not be read, as under a Read rule, or that is too large for a command to write.
std::optional<Item> Sender::read(const Change &change, size_t room)
{
    const auto &[path, stamp, movedFrom] = change;
    Item item{.path = path, .mode = stamp.mode, .modified = stamp.modified, .bytes = movedFrom};
    if (S_ISLNK(stamp.mode))
        item.bytes = layout::linkTarget(AT_FDCWD, path);
    if (!S_ISREG(stamp.mode))
        return item;
    if (rlimit limit{}; getrlimit(RLIMIT_FSIZE, &limit) == 0 && rlim_t(stamp.size) > limit.rlim_cur)
        return std::nullopt;
    if (!m_file) {
        m_file = Descriptor(open(path.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK));
        m_offset = 0;
    }
    if (!m_file)
        return std::nullopt;
    const auto bytes = layout::readAt(*m_file, m_offset, std::min<size_t>(room, stamp.size - m_offset));
    if (!bytes)
        refuseWithErrno("read", path);
    item.bytes = *bytes;
    item.offset = std::exchange(m_offset, m_offset + int64_t(bytes->size()));
    item.isLast = bytes->empty() || m_offset == stamp.size;
    return item;
}

} // namespace paddock::guest::mirror
