#include "sandbox/snapshots/scan/Watcher.h"

#include <algorithm>
#include <linux/magic.h>
#include <sys/inotify.h>
#include <sys/vfs.h>
#include <unistd.h>

namespace paddock::scan {

namespace {

// On these, files change without this kernel being told.
bool changesUnseen(int folder)
{
    constexpr std::array<uint32_t, 12> types{
        NFS_SUPER_MAGIC,  SMB_SUPER_MAGIC,   CIFS_SUPER_MAGIC,        SMB2_SUPER_MAGIC,
        FUSE_SUPER_MAGIC, V9FS_MAGIC,        CEPH_SUPER_MAGIC,        AFS_SUPER_MAGIC,
        AFS_FS_MAGIC,     OCFS2_SUPER_MAGIC, 0x0bd00bd0 /* Lustre */, 0x786f4256 /* VirtualBox */};
    struct statfs info{};
    return fstatfs(folder, &info) != 0 || std::ranges::count(types, static_cast<uint32_t>(info.f_type)) > 0;
}

} // namespace

Folder::Folder(Watcher &watcher, Folder *parent, std::string name)
    : watcher(watcher), parent(parent), name(std::move(name))
{
}

Folder::~Folder()
{
    watcher.unwatch(*this);
}

Folder &Folder::subfolder(const std::string &child)
{
    auto &folder = subfolders[child];
    if (!folder)
        folder = std::make_unique<Folder>(watcher, this, child);
    return *folder;
}

void Folder::markDirty(const std::string &child)
{
    dirty.insert(child);
    markSelfDirty();
}

void Folder::markWritten(const std::string &child)
{
    written.insert(child);
    markDirty(child);
}

void Folder::markSelfDirty()
{
    if (parent)
        parent->markDirty(name);
}

Watcher::Watcher(size_t maxWatches)
    : m_inotify(maxWatches > 0 ? inotify_init1(IN_NONBLOCK | IN_CLOEXEC) : -1), m_maxWatches(maxWatches)
{
}

void Watcher::watch(Folder &folder, int descriptor)
{
    constexpr uint32_t events = IN_MODIFY | IN_ATTRIB | IN_CLOSE_WRITE | IN_CREATE | IN_DELETE | IN_MOVE |
                                IN_ONLYDIR | IN_EXCL_UNLINK;
    int watch = -1;
    // Through the descriptor, because the folder's path may lead elsewhere by now.
    if (m_inotify && (folder.watch >= 0 || m_folders.size() < m_maxWatches) && !changesUnseen(descriptor))
        watch = inotify_add_watch(*m_inotify, layout::pathOf(descriptor).c_str(), events);
    if (watch != folder.watch)
        unwatch(folder);
    if (watch < 0) {
        folder.markSelfDirty();
        return;
    }
    // The same inode under another name: it was renamed, or it is mounted twice.
    if (Folder *former = std::exchange(m_folders[watch], &folder); former && former != &folder) {
        former->watch = -1;
        former->markSelfDirty();
    }
    folder.watch = watch;
}

void Watcher::unwatch(Folder &folder)
{
    if (folder.watch < 0)
        return;
    inotify_rm_watch(*m_inotify, folder.watch);
    m_folders.erase(std::exchange(folder.watch, -1));
}

bool Watcher::markChanges()
{
    // A busy writer must not keep a scan from starting.
    constexpr int maxReads = 512;
    alignas(inotify_event) std::array<char, 16 << 10> buffer;
    bool complete = true;
    for (int reads = 0; reads < maxReads; ++reads) {
        const ssize_t size = m_inotify ? read(*m_inotify, buffer.data(), buffer.size()) : 0;
        if (size <= 0)
            return complete;
        for (ssize_t offset = 0; offset < size;) {
            const auto *event = reinterpret_cast<const inotify_event *>(&buffer[offset]);
            offset += static_cast<ssize_t>(sizeof(inotify_event) + event->len);
            complete = complete && !(event->mask & IN_Q_OVERFLOW);
            const auto watched = m_folders.find(event->wd);
            if (watched == m_folders.end())
                continue;
            Folder &folder = *watched->second;
            if (event->mask & IN_IGNORED) {
                unwatch(folder);
                folder.markSelfDirty();
            } else if (event->len > 0 && event->mask & IN_MODIFY) {
                folder.markWritten(event->name);
            } else if (event->len > 0) {
                folder.markDirty(event->name);
            }
        }
    }
    return false;
}

} // namespace paddock::scan
