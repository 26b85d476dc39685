#include "base/FolderSync.h"

#include <QFile>
#include <QFileInfo>
#include <fcntl.h>
#include <unistd.h>

namespace paddock {

void syncFolderOf(const QString &file)
{
    const int folder =
        open(QFile::encodeName(QFileInfo(file).path()).constData(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return;
    fsync(folder);
    close(folder);
}

void removeForGood(const QString &file)
{
    if (QFile::remove(file))
        syncFolderOf(file);
}

} // namespace paddock
