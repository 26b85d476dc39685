#include "sandbox/guest/Watcher.h"

#include <cstring>
#include <fcntl.h>
#include <poll.h>
#include <sys/inotify.h>

namespace paddock::guest {

void Watcher::watch(Strings folders)
{
    if (!m_inotify)
        m_inotify = Descriptor(inotify_init1(IN_CLOEXEC | IN_NONBLOCK));
    m_folders = std::move(folders);
    refresh();
}

// A watch follows an inode, so a folder that was removed and made again needs a new one.
void Watcher::refresh()
{
    constexpr uint32_t events =
        IN_CREATE | IN_DELETE | IN_MOVE | IN_MODIFY | IN_ATTRIB | IN_DELETE_SELF | IN_MOVE_SELF;
    const auto old = std::exchange(m_watched, {});
    for (const std::string &name : m_folders) {
        try {
            const Descriptor folder = m_roots.locate(name).open(O_PATH | O_DIRECTORY, "watch");
            m_watched.emplace(inotify_add_watch(*m_inotify, pathOf(*folder).c_str(), events), name);
        } catch (const Refusal &) {
            continue; // it may appear later
        }
    }
    for (const auto &[descriptor, name] : old) {
        if (!m_watched.contains(descriptor))
            inotify_rm_watch(*m_inotify, descriptor);
    }
    m_loop.watch(*m_inotify, POLLIN, [this] {
        m_loop.watch(*m_inotify, 0);
        m_loop.after(std::chrono::milliseconds(100), [this] { flush(); });
    });
}

void Watcher::readEvents()
{
    constexpr int maxReads = 32;
    for (int round = 0; round < maxReads; ++round) {
        const std::string bytes = readChunk(*m_inotify).value_or("");
        if (bytes.empty())
            return;
        inotify_event event{};
        for (size_t offset = 0; offset + sizeof event <= bytes.size(); offset += sizeof event + event.len) {
            std::memcpy(&event, &bytes[offset], sizeof event);
            if ((event.mask & IN_Q_OVERFLOW) != 0)
                m_changed.insert(m_folders.begin(), m_folders.end());
            for (auto [watch, end] = m_watched.equal_range(event.wd); watch != end; ++watch)
                m_changed.insert(watch->second);
        }
    }
}

void Watcher::flush()
{
    readEvents();
    const auto old = m_watched;
    refresh();
    for (const auto &[descriptor, name] : m_watched) {
        if (!old.contains(descriptor))
            m_changed.insert(name);
    }
    if (!m_changed.empty())
        send(wire::Type::Changed, 0, wire::encode(std::exchange(m_changed, {})));
}

} // namespace paddock::guest
