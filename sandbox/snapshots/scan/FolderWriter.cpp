#include "sandbox/snapshots/scan/FolderWriter.h"

#include <climits>
#include <fcntl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

namespace paddock::scan {

namespace {

// Past this many files, one sync of the whole file system is cheaper than one for each.
constexpr uint64_t filesSyncedSingly = 64;
constexpr int newFileFlags = O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC;

// What root restores belongs to the owner of what it replaces, or else of its folder.
void inheritOwner(int folder, const char *name, int madeIn, const char *made)
{
    struct stat owner{};
    if (geteuid() != 0 ||
        (fstatat(folder, name, &owner, AT_SYMLINK_NOFOLLOW) != 0 && fstat(folder, &owner) != 0))
        return;
    if (owner.st_uid != 0 || owner.st_gid != 0)
        std::ignore = fchownat(madeIn, made, owner.st_uid, owner.st_gid, AT_SYMLINK_NOFOLLOW);
}

// For a folder that is mounted from another file system, where no rename can reach.
bool copyAcross(int staging, const char *staged, int folder, const char *name)
{
    std::array<char, PATH_MAX> target{};
    if (readlinkat(staging, staged, target.data(), target.size() - 1) >= 0)
        return symlinkat(target.data(), folder, name) == 0;
    const Descriptor from(openat(staging, staged, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
    const Descriptor to(openat(folder, name, newFileFlags, 0600));
    struct stat info{};
    if (!from || !to || fstat(*from, &info) != 0)
        return false;
    ssize_t sent = 1;
    while (sent > 0)
        sent = sendfile(*to, *from, nullptr, maxObjectBytes);
    return sent == 0 && fchmod(*to, info.st_mode & 07777) == 0 && fsync(*to) == 0;
}

int64_t timeOf(int folder, const char *name)
{
    struct stat info{};
    return fstatat(folder, name, &info, AT_SYMLINK_NOFOLLOW) == 0 ? nanoseconds(info.st_mtim) : 0;
}

} // namespace

void FolderWriter::perform(const Step &step)
{
    using enum Step::Action;
    const std::string staged = std::to_string(step.number);
    if (step.action == Enter || step.action == Place || step.action == Remove || step.action == RemoveCache ||
        step.action == SetMode)
        expectWellFormed(isValidName(step.text));
    switch (step.action) {
    case Begin:
    case BeginRemoving:
        return begin(step.action == Begin);
    case StageFile:
        m_traits = Traits::from(step.text);
        m_file = Descriptor(openat(*m_staging, staged.c_str(), newFileFlags, 0600));
        return check(static_cast<bool>(m_file), "write in", stagingName);
    case StageData:
        return check((m_traits.hasHoles ? layout::writeWithHoles : layout::writeAll)(*m_file, step.text),
                     "write in", stagingName);
    case StageEnd:
        return finishStagedFile(step.mode);
    case StageLink:
        return check(symlinkat(step.text.c_str(), *m_staging, staged.c_str()) == 0, "write in", stagingName);
    case StageHardLink:
        return stageHardLink(staged, step.text);
    case Sync:
        return check(m_stagedFiles <= filesSyncedSingly || syncfs(*m_staging) == 0, "write in", stagingName);
    case Enter:
        return enter(step.text);
    case Leave:
        return leave(step);
    case Place:
        notePlaced(step);
        return place(staged, step.text);
    case Remove:
        return remove(step.text);
    case RemoveCache:
        return removeWhole(folder(), step.text);
    case SetTimes:
        return setTimes(folder(), std::exchange(m_placed, {}));
    case SetMode:
        return check(fchmodat(folder(), step.text.c_str(), step.mode, AT_SYMLINK_NOFOLLOW) == 0,
                     "change the mode of", step.text);
    case End:
        return endOnDisk();
    }
}

void FolderWriter::begin(bool stages)
{
    end();
    mkdir(m_path.c_str(), 0777);
    m_levels.push_back({openFolder(m_path), m_path, timeOf(AT_FDCWD, m_path.c_str())});
    if (!stages)
        return;
    check(mkdirat(folder(), stagingName, 0700) == 0, "make", stagingName);
    m_staging = openSubfolder(folder(), stagingName);
    check(static_cast<bool>(m_staging), "open", stagingName);
}

// Also clears what an interrupted restore left, or a command put there to block its own undo.
void FolderWriter::end()
{
    m_levels.clear();
    m_leftFolders.clear();
    m_file = Descriptor();
    m_staging = Descriptor();
    m_stagedFiles = 0;
    m_placed.clear();
    const Descriptor top(open(m_path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    removeWhole(*top, stagingName);
}

// The record by which a crashed change is finished goes next, and may be on another disk.
void FolderWriter::endOnDisk()
{
    std::vector<Descriptor> folders = std::exchange(m_leftFolders, {});
    for (Level &level : m_levels)
        folders.push_back(std::move(level.folder));
    end();
    if (folders.size() > filesSyncedSingly)
        return check(syncfs(*folders.back()) == 0, "write", "");
    for (const Descriptor &changed : folders)
        check(fsync(*changed) == 0 || errno == EINVAL, "write", ""); // not every file system syncs folders
}

void FolderWriter::finishStagedFile(uint16_t mode)
{
    const Descriptor file = std::move(m_file);
    layout::setAttributes(*file, m_traits.attributes);
    check(fchmod(*file, mode) == 0 && (++m_stagedFiles > filesSyncedSingly || fsync(*file) == 0), "write in",
          stagingName);
}

void FolderWriter::stageHardLink(const std::string &staged, const std::string &path)
{
    check(linkat(*openBeneath(folder(), layout::parentOf(path)), layout::nameIn(path).c_str(), *m_staging,
                 staged.c_str(), 0) == 0,
          "link to", path);
}

void FolderWriter::notePlaced(const Step &step)
{
    const int64_t replaced = step.time == 0 && !step.mayLookOld ? 0 : timeOf(folder(), step.text.c_str());
    if (step.time != 0 || step.mayLookOld)
        m_placed.push_back({joined(layout::below(m_levels.back().path, m_path), step.text), step.time,
                            replaced != 0 ? replaced : m_levels.back().changedAt, step.mayLookOld});
}

void FolderWriter::enter(const std::string &name)
{
    if (const std::string outside =
            name == layout::outsideGitName && m_levels.size() == 1 ? layout::outsideGitFolder(m_path) : "";
        !outside.empty())
        return m_levels.push_back({openFolder(outside), joined(m_path, name)});
    const int64_t changedAt = timeOf(folder(), name.c_str());
    if (mkdirat(folder(), name.c_str(), 0700) == 0)
        inheritOwner(folder(), ".", folder(), name.c_str());
    else
        check(errno == EEXIST, "make", name);
    Descriptor entered = openSubfolder(folder(), name);
    struct stat info{};
    check(entered && fstat(*entered, &info) == 0, "open", name);
    // Leave puts the right mode back. Where this is not allowed, the step that needs it says so.
    if ((info.st_mode & S_IRWXU) != S_IRWXU)
        fchmod(*entered, (info.st_mode & 07777) | S_IRWXU);
    m_levels.push_back({std::move(entered), joined(m_levels.back().path, name),
                        changedAt != 0 ? changedAt : m_levels.back().changedAt});
}

void FolderWriter::leave(const Step &step)
{
    expectWellFormed(m_levels.size() > 1);
    const uint16_t mode = step.mode;
    if (!step.text.empty())
        layout::setAttributes(folder(), Traits::from(step.text).attributes);
    struct stat info{};
    check(fstat(folder(), &info) == 0 && ((info.st_mode & 07777) == mode || fchmod(folder(), mode) == 0),
          "change the mode of", "");
    if (m_leftFolders.size() < filesSyncedSingly)
        m_leftFolders.push_back(std::move(m_levels.back().folder));
    m_levels.pop_back();
}

void FolderWriter::place(const std::string &staged, const std::string &name)
{
    inheritOwner(folder(), name.c_str(), *m_staging, staged.c_str());
    if (renameat(*m_staging, staged.c_str(), folder(), name.c_str()) == 0)
        return;
    check(errno == EXDEV, "replace", name);
    unlinkat(folder(), stagingName, 0);
    check(copyAcross(*m_staging, staged.c_str(), folder(), stagingName) &&
              renameat(folder(), stagingName, folder(), name.c_str()) == 0,
          "replace", name);
}

// A folder that has gained a file since the scan stays, and so does that file.
void FolderWriter::remove(const std::string &name)
{
    const bool removed = unlinkat(folder(), name.c_str(), 0) == 0 ||
                         (errno == EISDIR && unlinkat(folder(), name.c_str(), AT_REMOVEDIR) == 0);
    check(removed || errno == ENOENT || errno == ENOTEMPTY, "delete", name);
}

int FolderWriter::folder() const
{
    expectWellFormed(!m_levels.empty());
    return *m_levels.back().folder;
}

void FolderWriter::check(bool succeeded, std::string_view action, std::string_view name) const
{
    if (!succeeded)
        throwSystemError(action, joined(m_levels.empty() ? m_path : m_levels.back().path, name));
}

} // namespace paddock::scan
