#include "sandbox/guest/pod/Receiver.h"

#include "sandbox/protocol/Encoding.h"

#include <algorithm>
#include <cstring>
#include <fcntl.h>
#include <filesystem>
#include <sys/stat.h>
#include <unistd.h>

namespace paddock::guest::mirror {

namespace {

constexpr size_t maxNotes = 10;
// Nothing has this stamp, so this side's version goes back.
const Stamp notAsSent{.size = -1};

void checkPath(const std::string &path)
{
    if (path.empty() || path.starts_with('/') || ('/' + path + '/').find("/../") != std::string::npos)
        refuse("The other side sent a path outside the workspace.");
}

} // namespace

void Receiver::take(std::string_view batch)
{
    const auto items = wire::decode<std::vector<Item>>(batch);
    if (!items)
        refuse("The other side sent changes that make no sense.");
    for (const Item &item : *items) {
        checkPath(item.path);
        if (S_ISDIR(item.mode) && !item.bytes.empty())
            move(item.bytes, item.path);
        if (item.offset == 0)
            begin(item);
        if (m_file && !writeAll(*m_file, item.bytes))
            refuseWithErrno("write", item.path);
        if (item.isLast)
            finish(item);
    }
}

std::string Receiver::takeNotes()
{
    m_unmoved.clear();
    std::string text;
    for (const std::string &note : std::exchange(m_notes, {}))
        text += note + '\n';
    return text;
}

void Receiver::note(const std::string &text)
{
    if (m_notes.size() < maxNotes)
        m_notes.push_back(text);
}

void Receiver::move(const std::string &from, const std::string &to)
{
    checkPath(from);
    const bool isAllowed = !isOutOfReach(from) && !isOutOfReach(to);
    if (!isAllowed || rename(from.c_str(), to.c_str()) != 0) {
        note(from + " could not be moved to " + to + " on the user's machine, so both are as they were: " +
             std::strerror(isAllowed ? errno : EPERM) + '.');
        m_unmoved.insert(m_unmoved.end(), {from, to});
    }
    moveStamps(m_known, from, to);
}

// What is a cache here may be none in the pod.
bool Receiver::isOutOfReach(const std::string &path) const
{
    return m_isHome && (std::ranges::any_of(foldersAbove(path + '/'), isCache) ||
                        std::ranges::any_of(
                            m_unmoved, [&](const std::string &folder) { return isWithin(path, folder); }));
}

bool Receiver::hasOwnChange(const std::string &path) const
{
    const Stamp present = Stamp::of(path);
    const auto known = m_known.find(path);
    return m_isHome && present.mode != 0 && !S_ISDIR(present.mode) &&
           (known == m_known.end() || known->second != present);
}

// False when the name has to stay as it is.
bool Receiver::setAside(const Item &item)
{
    std::string aside = item.path + ".yours";
    while (Stamp::of(aside).mode != 0)
        aside += '~';
    const bool isMoved = item.mode != 0 && access(item.path.c_str(), R_OK) == 0 &&
                         rename(item.path.c_str(), aside.c_str()) == 0;
    note(item.path + " has another version on the user's machine, which " +
         (isMoved ? "is now " + aside + '.' : "stays as it is."));
    return isMoved;
}

// At home a cache may be hours of work, so it keeps its folder.
bool Receiver::removeName(const std::string &path, const Stamp &present) const
{
    if (!S_ISDIR(present.mode))
        return unlink(path.c_str()) == 0;
    std::error_code ignored;
    for (const std::string &name : namesInFolder(path).value_or(Strings())) {
        if (m_isHome ? name == "__pycache__" : isCache(joined(path, name)))
            std::filesystem::remove_all(joined(path, name), ignored);
    }
    return rmdir(path.c_str()) == 0;
}

void Receiver::begin(const Item &item)
{
    const char *const path = item.path.c_str();
    m_error = 0;
    m_keepsOwn = isOutOfReach(item.path) || (hasOwnChange(item.path) && !setAside(item));
    if (m_keepsOwn)
        return;
    if (const std::string folder = layout::parentOf("./" + item.path);
        !m_isHome && access(folder.c_str(), W_OK) != 0)
        chmod(folder.c_str(), Stamp::of(folder).mode | S_IRWXU);
    const Stamp present = Stamp::of(item.path);
    const bool isInTheWay =
        present.mode != 0 && ((present.mode & S_IFMT) != (item.mode & S_IFMT) || S_ISLNK(item.mode));
    bool isDone = !isInTheWay || removeName(item.path, present);
    if (isDone && S_ISDIR(item.mode)) {
        const mode_t mode = (item.mode & 0777) | S_IRWXU;
        isDone = S_ISDIR(present.mode) ? (present.mode & 0777) == mode || chmod(path, mode) == 0
                                       : mkdir(path, mode) == 0;
    } else if (isDone && S_ISLNK(item.mode)) {
        isDone = symlink(item.bytes.c_str(), path) == 0;
    } else if (isDone && S_ISREG(item.mode)) {
        const auto create = [&] {
            return Descriptor(open(path, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW, item.mode & 0777));
        };
        m_file = create();
        if (!m_file && (errno == ETXTBSY || (errno == EACCES && !(present.mode & S_IWUSR))) &&
            unlink(path) == 0)
            m_file = create();
        isDone = bool(m_file);
    }
    m_error = isDone ? 0 : errno;
}

void Receiver::finish(const Item &item)
{
    if (m_file) {
        const timespec times[]{{0, UTIME_OMIT}, {item.modified / second, item.modified % second}};
        fchmod(*m_file, item.mode & 0777);
        futimens(*m_file, times);
        m_file = {};
    }
    if (m_error != 0 && !m_isHome && (item.mode != 0 || m_error != ENOTEMPTY))
        refuseWithErrno("write", item.path, m_error);
    if (m_error != 0 && m_error != ENOTEMPTY)
        note(item.path + " was not changed on the user's machine: " + std::strerror(m_error) + '.');
    const Stamp result = Stamp::of(item.path);
    const bool isAsSent = !m_keepsOwn && m_error == 0 && (result.mode & S_IFMT) == (item.mode & S_IFMT) &&
                          (!S_ISREG(item.mode) || (result.size == item.offset + int64_t(item.bytes.size()) &&
                                                   result.modified == item.modified));
    if (item.mode == 0)
        m_known.erase(item.path);
    else
        m_known[item.path] = isAsSent || !m_isHome ? result : notAsSent;
}

} // namespace paddock::guest::mirror
