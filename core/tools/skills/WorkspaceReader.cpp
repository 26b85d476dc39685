#include "core/tools/skills/WorkspaceReader.h"

#include "sandbox/client/Sandbox.h"

#include <QDir>
#include <QScopeGuard>
#include <fcntl.h>
#include <filesystem>
#include <unistd.h>

namespace paddock {

Result<FileBytes> readBeneath(const QString &root, const QString &path, qint64 maxBytes)
{
    // O_PATH pins the file without opening it, so what is checked is what is read.
    const int pinned = ::open(QFile::encodeName(QDir(root).filePath(path)), O_PATH | O_CLOEXEC);
    if (pinned < 0)
        return fail(path + " does not exist.", Error::Kind::NotFound);
    const auto closer = qScopeGuard([pinned] { ::close(pinned); });

    QFile file(QString("/proc/self/fd/%1").arg(pinned));
    std::error_code error;
    const auto target = std::filesystem::read_symlink(file.filesystemFileName(), error);
    const auto below = target.lexically_relative(QFileInfo(root).filesystemCanonicalFilePath());
    if (below.empty() || *below.begin() == "..")
        return fail(path + " is a link that leads out of the workspace, so it is not read.");
    if (!QFileInfo(file).isFile() || !file.open(QIODevice::ReadOnly))
        return fail(path + " is not a readable file.");
    return FileBytes{file.read(std::min(maxBytes, file.size())), file.size()};
}

Task<Result<FileBytes>> WorkspaceReader::read(QString path, qint64 maxBytes) const
{
    if (remote)
        co_return co_await remote->read(path, 0, maxBytes);
    co_return readBeneath(workspace, path, maxBytes);
}

Task<QStringList> WorkspaceReader::namesIn(QString folder, FileType type) const
{
    if (!remote)
        co_return QDir(workspace + '/' + folder)
            .entryList((type == FileType::Folder ? QDir::Dirs : QDir::Files) | QDir::NoDotAndDotDot,
                       QDir::Name);
    QStringList names;
    const auto listing = co_await remote->list(folder, {.includeHidden = false});
    for (const FileEntry &entry : listing.value_or(Listing()).entries) {
        Result<FileEntry> target = entry;
        if (entry.type == FileType::Symlink)
            target = co_await remote->stat(folder + '/' + entry.path);
        if (!target || target->type == type) // reading it says why a link cannot be followed
            names << entry.path;
    }
    co_return names;
}

} // namespace paddock
