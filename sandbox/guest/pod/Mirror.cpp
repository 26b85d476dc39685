#include "sandbox/protocol/Mirror.h"

#include "sandbox/guest/Posix.h"
#include "sandbox/guest/pod/Roles.h"
#include "sandbox/protocol/Encoding.h"

#include <algorithm>
#include <cstring>
#include <deque>
#include <fcntl.h>
#include <filesystem>
#include <map>
#include <sys/mman.h>
#include <sys/stat.h>
#include <thread>
#include <unistd.h>

namespace paddock::guest {

namespace {

namespace mirror = wire::mirror;

constexpr int64_t second = 1'000'000'000;
constexpr size_t maxNotes = 10;

int64_t nanosecondsOf(const timespec &time)
{
    return time.tv_sec * second + time.tv_nsec;
}

// Enough to tell that a name has changed. A folder's own times say nothing.
struct Stamp {
    uint32_t mode = 0; // 0 for a name that is missing
    int64_t size = 0;
    int64_t modified = 0;
    int64_t changed = 0;
    uint64_t inode = 0;

    bool operator==(const Stamp &) const = default;

    static Stamp of(const std::string &path)
    {
        struct stat status{};
        if (lstat(path.c_str(), &status) != 0)
            return {};
        if (S_ISDIR(status.st_mode))
            return {status.st_mode};
        return {status.st_mode, status.st_size, nanosecondsOf(status.st_mtim), nanosecondsOf(status.st_ctim),
                status.st_ino};
    }
};

using Stamps = std::map<std::string, Stamp>; // a folder comes before what is in it

// One name, or a part of a file.
struct Item {
    std::string path;
    uint32_t mode = 0;
    int64_t modified = 0;
    int64_t offset = 0;
    bool isLast = true;
    std::string bytes; // or a symlink's target

    void fields(auto &each) { each(path, mode, modified, offset, isLast, bytes); }
};

// Each machine builds its own.
bool isCache(const std::string &folder)
{
    return folder == "__pycache__" || folder.ends_with("/__pycache__") ||
           access((folder + "/CACHEDIR.TAG").c_str(), F_OK) == 0;
}

std::optional<Strings> namesInFolder(const std::string &path)
{
    const Descriptor folder(open(joined(path, ".").c_str(), O_RDONLY | O_DIRECTORY));
    return folder ? layout::namesIn(*folder) : std::nullopt;
}

// Missing names come first, from the inside out.
class Sender {
public:
    explicit Sender(Stamps &known) : m_known(known) {}

    void listChanges()
    {
        Stamps present;
        walk({}, present);
        m_queue.clear();
        for (const auto &[path, stamp] : m_known) {
            if (!present.contains(path))
                m_queue.emplace_front(path, Stamp());
        }
        for (const auto &[path, stamp] : present) {
            if (const auto known = m_known.find(path); known == m_known.end() || known->second != stamp)
                m_queue.emplace_back(path, stamp);
        }
    }

    std::string nextBatch()
    {
        constexpr size_t overhead = 64;
        std::vector<Item> items;
        for (size_t size = 0; !m_queue.empty() && size < mirror::batchBytes;) {
            const auto &[path, stamp] = m_queue.front();
            std::optional<Item> item = read(path, stamp, mirror::batchBytes - size);
            if (item && stamp.mode == 0)
                m_known.erase(path);
            else if (item)
                m_known[path] = stamp;
            if (!item || item->isLast) {
                m_queue.pop_front();
                m_file = {};
            }
            if (item) {
                size += overhead + item->path.size() + item->bytes.size();
                items.push_back(std::move(*item));
            }
        }
        return (m_queue.empty() ? mirror::lastBatch : mirror::batch) + wire::encode(items);
    }

private:
    // What cannot or should not be looked into counts as unchanged.
    void walk(const std::string &prefix, Stamps &present) const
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

    void keepAsKnown(const std::string &prefix, Stamps &present) const
    {
        for (auto known = m_known.lower_bound(prefix);
             known != m_known.end() && known->first.starts_with(prefix); ++known)
            present.insert(*known);
    }

    // Nothing for a file that may not be read, as under a Read rule.
    std::optional<Item> read(const std::string &path, const Stamp &stamp, size_t room)
    {
        Item item{path, stamp.mode, stamp.modified};
        if (S_ISLNK(stamp.mode))
            item.bytes = layout::linkTarget(AT_FDCWD, path);
        if (!S_ISREG(stamp.mode))
            return item;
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

    Stamps &m_known;
    std::deque<std::pair<std::string, Stamp>> m_queue;
    Descriptor m_file;
    int64_t m_offset = 0;
};

// It writes as any command would, so at home the gate judges each change.
class Receiver {
public:
    Receiver(Stamps &known, bool isHome) : m_known(known), m_isHome(isHome) {}

    void take(std::string_view batch)
    {
        const auto items = wire::decode<std::vector<Item>>(batch);
        if (!items)
            refuse("The other side sent changes that make no sense.");
        for (const Item &item : *items) {
            if (item.path.empty() || item.path.starts_with('/') ||
                ('/' + item.path + '/').find("/../") != std::string::npos)
                refuse("The other side sent a path outside the workspace.");
            if (item.offset == 0)
                begin(item);
            if (m_file && !writeAll(*m_file, item.bytes))
                refuseWithErrno("write", item.path);
            if (item.isLast)
                finish(item);
        }
    }

    std::string takeNotes()
    {
        std::string text;
        for (const std::string &note : std::exchange(m_notes, {}))
            text += note + '\n';
        return text;
    }

private:
    void note(const std::string &text)
    {
        if (m_notes.size() < maxNotes)
            m_notes.push_back(text);
    }

    // Git's index is rewritten by merely looking.
    bool hasOwnChange(const std::string &path, const Stamp &present) const
    {
        const auto known = m_known.find(path);
        return m_isHome && present.mode != 0 && !S_ISDIR(present.mode) &&
               !('/' + path).ends_with("/.git/index") && (known == m_known.end() || known->second != present);
    }

    // False when the name has to stay as it is.
    bool setAside(const Item &item)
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

    static bool removeName(const std::string &path, const Stamp &present)
    {
        if (!S_ISDIR(present.mode))
            return unlink(path.c_str()) == 0;
        std::error_code ignored;
        for (const std::string &name : namesInFolder(path).value_or(Strings())) {
            if (isCache(joined(path, name)))
                std::filesystem::remove_all(joined(path, name), ignored);
        }
        return rmdir(path.c_str()) == 0;
    }

    void begin(const Item &item)
    {
        const char *const path = item.path.c_str();
        m_error = 0;
        m_keepsOwn = hasOwnChange(item.path, Stamp::of(item.path)) && !setAside(item);
        if (m_keepsOwn)
            return;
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

    // What did not come out as it was sent gets a stamp that nothing has, so that this side's version goes
    // back.
    void finish(const Item &item)
    {
        if (m_file) {
            const timespec times[]{{0, UTIME_OMIT}, {item.modified / second, item.modified % second}};
            fchmod(*m_file, item.mode & 0777);
            futimens(*m_file, times);
            m_file = {};
        }
        if (m_error != 0 && !m_isHome && item.mode != 0)
            refuseWithErrno("write", item.path, m_error);
        if (m_error != 0 && m_error != ENOTEMPTY)
            note(item.path + " was not changed on the user's machine: " + std::strerror(m_error) + '.');
        const Stamp result = Stamp::of(item.path);
        const bool isAsSent =
            !m_keepsOwn && m_error == 0 && (result.mode & S_IFMT) == (item.mode & S_IFMT) &&
            (!S_ISREG(item.mode) ||
             (result.size == item.offset + int64_t(item.bytes.size()) && result.modified == item.modified));
        if (item.mode == 0)
            m_known.erase(item.path);
        else
            m_known[item.path] = isAsSent || !m_isHome ? result : Stamp{.size = -1};
    }

    Stamps &m_known;
    bool m_isHome;
    Descriptor m_file;
    bool m_keepsOwn = false;
    int m_error = 0;
    Strings m_notes;
};

// Empty at the end.
std::string readMessage(int file)
{
    const auto readAll = [file](size_t size) {
        std::string bytes;
        while (bytes.size() < size) {
            const auto more = readChunk(file, size - bytes.size());
            if (more && more->empty())
                return std::string();
            bytes += more.value_or("");
        }
        return bytes;
    };
    return readAll(std::min<size_t>(wire::numberIn(readAll(mirror::lengthBytes)), mirror::maxMessageBytes));
}

bool writeMessage(int file, const std::string &message)
{
    std::string length;
    wire::appendNumber(length, message.size(), mirror::lengthBytes);
    return writeAll(file, length) && writeAll(file, message);
}

// But for the caches.
void removeAllIn(const std::string &path)
{
    for (const std::string &name : namesInFolder(path).value_or(Strings())) {
        const std::string inner = joined(path, name);
        if (S_ISDIR(Stamp::of(inner).mode) && !isCache(inner) && chmod(inner.c_str(), S_IRWXU) == 0)
            removeAllIn(inner);
        std::remove(inner.c_str());
    }
}

class Mirror {
public:
    explicit Mirror(bool isHome) : m_receiver(m_known, isHome), m_isHome(isHome) {}

    std::string answer(const std::string &request)
    {
        if (request[0] == mirror::listChanges)
            m_sender.listChanges();
        std::string reply = request[0] == mirror::batch || request[0] == mirror::lastBatch
                                ? receive(request)
                                : m_sender.nextBatch();
        // The clock of files is coarse, and a change within this tick would have the stamp that was just
        // noted.
        const bool hadItems = request.size() + reply.size() > 2 + mirror::lengthBytes;
        if (timespec tick{};
            reply[0] == mirror::lastBatch && hadItems && clock_getres(CLOCK_REALTIME_COARSE, &tick) == 0)
            std::this_thread::sleep_for(std::chrono::nanoseconds(nanosecondsOf(tick)));
        return reply;
    }

private:
    // Half a commit would be a damaged repository, so at home nothing is written until all has come.
    std::string receive(const std::string &request)
    {
        if (m_isHome && request[0] == mirror::batch) {
            if (!m_waiting)
                m_waiting = checked(memfd_create("changes", 0), "make room for", "the changes");
            if (!writeMessage(*m_waiting, request))
                refuseWithErrno("hold", "all the changes at once");
            return {mirror::batch};
        }
        if (const Descriptor waiting = std::exchange(m_waiting, {});
            waiting && lseek(*waiting, 0, SEEK_SET) == 0) {
            for (std::string earlier = readMessage(*waiting); !earlier.empty();
                 earlier = readMessage(*waiting))
                m_receiver.take(std::string_view(earlier).substr(1));
        }
        m_receiver.take(std::string_view(request).substr(1));
        return request[0] + (request[0] == mirror::lastBatch ? m_receiver.takeNotes() : "");
    }

    Stamps m_known;
    Sender m_sender{m_known};
    Receiver m_receiver;
    bool m_isHome;
    Descriptor m_waiting;
};

} // namespace

int serveMirror(bool isHome)
{
    umask(0);
    if (!isHome)
        removeAllIn(".");
    Mirror own(isHome);
    for (std::string request = readMessage(STDIN_FILENO); !request.empty();
         request = readMessage(STDIN_FILENO)) {
        try {
            writeMessage(STDOUT_FILENO, own.answer(request));
        } catch (const Refusal &refusal) {
            writeMessage(STDOUT_FILENO, mirror::failure + refusal.failure.message);
            return 1;
        }
    }
    return 0;
}

} // namespace paddock::guest
