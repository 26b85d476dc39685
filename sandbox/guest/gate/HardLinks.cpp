#include "sandbox/guest/gate/HardLinks.h"

#include "sandbox/layout/Walk.h"

#include <algorithm>
#include <dirent.h>
#include <fcntl.h>
#include <sys/sendfile.h>
#include <unistd.h>

namespace paddock::guest {

namespace {

using namespace std::chrono_literals;

bool copyBytes(const Descriptor &from, const Descriptor &to)
{
    const Descriptor source(open(pathOf(*from).c_str(), O_RDONLY | O_CLOEXEC));
    ssize_t count = 0;
    while ((count = sendfile(*to, *source, nullptr, 1 << 30)) > 0) {
    }
    return count == 0;
}

} // namespace

void HardLinks::noteLink(const Place &from, const Place &to)
{
    // Git links each object that it makes, and none is written to again.
    if (m_guard.code().isInArea(to.path) && to.path.find("/.git/") == std::string::npos)
        m_names[from.status.st_ino].insert({from.path, to.path});
}

bool HardLinks::knowsAllNames(const struct stat &status) const
{
    const auto found = m_names.find(status.st_ino);
    if (found == m_names.end())
        return false;
    // By folder and name, since two paths may lead to one entry.
    std::set<std::pair<ino_t, std::string>> entries;
    for (const std::string &path : found->second) {
        struct stat file{};
        struct stat folder{};
        if (layout::realPath(path) == path && lstat(path.c_str(), &file) == 0 &&
            file.st_ino == status.st_ino && file.st_dev == status.st_dev &&
            stat(layout::parentOf(path).c_str(), &folder) == 0 && !m_guard.code().guards(path) &&
            guard::gitFolderRecording(path).empty())
            entries.emplace(folder.st_ino, path.substr(path.rfind('/')));
    }
    return entries.size() == status.st_nlink;
}

void HardLinks::countNames()
{
    const Clock::time_point began = Clock::now();
    std::vector<uint64_t> inodes;
    const auto forEachFile = [&](const auto &visit) {
        for (const std::string &area : m_areas) {
            layout::walk(*Descriptor(open(area.c_str(), O_PATH | O_CLOEXEC)),
                         [&](const layout::WalkedName &entry) {
                             if (entry.type == DT_REG)
                                 visit(area, entry);
                             return true;
                         });
        }
    };
    forEachFile([&](const std::string &, const layout::WalkedName &entry) { inodes.push_back(entry.inode); });
    std::ranges::sort(inodes);
    m_names.clear();
    if (std::ranges::adjacent_find(inodes) != inodes.end()) {
        forEachFile([&](const std::string &area, const layout::WalkedName &entry) {
            if (std::ranges::equal_range(inodes, entry.inode).size() > 1)
                m_names[entry.inode].insert(joined(area, entry.path));
        });
    }
    m_nextCount = Clock::now() + 20 * (Clock::now() - began);
}

bool HardLinks::changesInPlace(const struct stat &file)
{
    if (!knowsAllNames(file) && Clock::now() >= m_nextCount)
        countNames();
    if (!knowsAllNames(file))
        return false;
    for (const std::string &path : m_names.at(file.st_ino)) {
        m_guard.ledger().noteChanged(path);
        // Those who watch a folder hear of a write only under the name that was opened.
        chmod(path.c_str(), file.st_mode & 07777);
    }
    return true;
}

void HardLinks::detach(Place &place, bool keepsBytes)
{
    if (!place.isRegular() || !m_guard.code().isInArea(place.path))
        return;
    // Its name here is gone, so the ones that are left may be anywhere.
    if (!place.folder && place.status.st_nlink > 0)
        throw CallFailed{EPERM};
    if (place.status.st_nlink < 2 || changesInPlace(place.status))
        return;
    const auto copy = [&](const char *draft) {
        const Descriptor file(openat(*place.folder, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
        const timespec times[] = {place.status.st_atim, place.status.st_mtim};
        return file && (!keepsBytes || copyBytes(place.file, file)) &&
               fchmod(*file, place.status.st_mode & 0777) == 0 && futimens(*file, times) == 0;
    };
    if (!layout::replaceName(*place.folder, place.name, copy))
        throw CallFailed();
    place.look();
}

} // namespace paddock::guest
