#include "core/workspace/FullDisk.h"

#include "core/journal/Timeline.h"
#include "sandbox/layout/Walk.h"

#include <QFileInfo>
#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

namespace paddock::undo {

namespace {

constexpr off_t reserveBytes = 512 << 10;
constexpr uint64_t largeFileBytes = 1 << 20;
constexpr qsizetype maxFilesNamed = 1000;
constexpr qint64 clockTickMs = 10;

std::string reserveFile(const Paths &paths)
{
    return paths.data.toStdString() + "/reserve";
}

bool hasRoomFor(const Paths &paths, off_t bytes)
{
    struct statvfs disk{};
    return statvfs(qUtf8Printable(paths.data), &disk) != 0 ||
           std::cmp_greater_equal(disk.f_bavail * disk.f_frsize, bytes);
}

} // namespace

void keepReserve(const Paths &paths)
{
    constexpr off_t ample = 32 * reserveBytes;
    if (hasRoomFor(paths, ample))
        fallocate(*scan::Descriptor(
                      open(reserveFile(paths).c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600)),
                  0, 0, reserveBytes);
}

void useReserveIfFull(const Paths &paths)
{
    if (!hasRoomFor(paths, reserveBytes))
        unlink(reserveFile(paths).c_str());
}

bool isFullDisk(const Error &error)
{
    return error.message.contains(scan::diskIsFull);
}

Event noticeOfUnsavedCall(const QString &key, const QString &cause, const Place &place,
                          const std::optional<std::set<std::string>> &written)
{
    Event notice = Event::of(event::Notice{"No snapshot was taken after this call. " + cause, false, true});
    QJsonArray large;
    for (const std::string &path : written.value_or(std::set<std::string>())) {
        if (std::cmp_greater_equal(QFileInfo(place.folder + '/' + path.c_str()).size(), largeFileBytes) &&
            large.size() < maxFilesNamed)
            large.append(QString::fromStdString(path));
    }
    notice.data["key"] = key;
    notice.data["written"] = written ? QJsonValue(large) : true;
    return notice;
}

std::vector<std::string> unsavedFilesOfCalls(Access &access, const Branch &branch)
{
    Timeline timeline;
    for (const Event &event : branch)
        timeline.add(event);
    const Place &place = access.owner().place();
    if (!place.site->isLocal() || timeline.snapshots().isEmpty())
        return {};
    QHash<QString, QJsonValue> written;
    for (const Event &event : branch)
        written[event.data["key"].toString()] = event.data["written"];
    // Made and last written while the call ran, and by the call wherever the sandbox can tell.
    const auto isOfCall = [&](const std::string &path, const struct statx &file) {
        const auto timeOf = [](const statx_timestamp &time) {
            return time.tv_sec * 1000 + time.tv_nsec / 1'000'000;
        };
        return std::ranges::any_of(timeline.calls(), [&](const Call &call) {
            const QJsonValue known = written.value(call.request.key);
            return call.started && call.started->changesFiles && !call.snapshotAfter && call.result &&
                   timeOf(file.stx_btime) >= call.startedAt - clockTickMs &&
                   timeOf(file.stx_mtime) <= call.finishedAt && timeOf(file.stx_btime) <= call.finishedAt &&
                   (known == true || known.toArray().contains(QString::fromStdString(path)));
        });
    };
    const Hash last = storedRoot(access.store(), timeline.snapshots().last().root);
    const std::string dataFolder = access.files().rules().dataFolder;
    std::vector<std::string> paths;
    layout::walk(*scan::openFolder(place.folder.toStdString()), [&](const layout::WalkedName &entry) {
        struct statx file{};
        if (entry.type == DT_REG &&
            statx(entry.folder, entry.name.c_str(), AT_SYMLINK_NOFOLLOW,
                  STATX_SIZE | STATX_BTIME | STATX_MTIME, &file) == 0 &&
            file.stx_size >= largeFileBytes && isOfCall(entry.path, file) &&
            !entryAt(access.store(), last, entry.path))
            paths.push_back(entry.path);
        return entry.path != dataFolder && !scan::isGitName(entry.name);
    });
    return paths;
}

void removeFiles(const QString &folder, const std::vector<std::string> &paths)
{
    const scan::Descriptor top = scan::openFolder(folder.toStdString());
    for (const std::string &path : paths)
        unlinkat(*scan::openBeneath(*top, layout::parentOf(path)), layout::nameIn(path).c_str(), 0);
}

} // namespace paddock::undo
