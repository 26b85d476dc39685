#include "sandbox/drivers/HostPrograms.h"

#include "base/Carried.h"

#include <QFileInfo>
#include <QSet>

namespace paddock {

namespace {

QSet<QString> &distrustedFolders()
{
    static QSet<QString> folders;
    return folders;
}

// Any folder on the way may be a symlink, into a distrusted folder or out of one.
bool isTrusted(QString path, bool resolved = false)
{
    if (!path.startsWith('/'))
        return false;
    for (; path.size() > 1; path = QFileInfo(path).path()) {
        const QFileInfo file(path);
        if (distrustedFolders().contains(path) ||
            (!resolved && file.exists() && !isTrusted(file.canonicalFilePath(), true)))
            return false;
    }
    return true;
}

QStringList searchFolders()
{
    return qEnvironmentVariable("PATH", "/usr/bin:/bin").split(':', Qt::SkipEmptyParts);
}

} // namespace

void distrustProgramsIn(const QString &folder)
{
    distrustedFolders().insert(QFileInfo(folder).canonicalFilePath());
}

QString trustedSearchPath()
{
    QStringList folders = searchFolders();
    folders.removeIf([](const QString &folder) { return !isTrusted(folder); });
    // An empty PATH would stand for the current folder.
    return folders.isEmpty() ? "/dev/null" : folders.join(':');
}

QString findHostProgram(const QString &name)
{
    if (name.contains('/'))
        return name;
    if (QString carried = name == "rg" || name == "esbuild" ? carriedFile(name) : ""; !carried.isEmpty())
        return carried;
    for (const QString &folder : searchFolders()) {
        if (const QFileInfo file(folder + '/' + name);
            file.isFile() && file.isExecutable() && isTrusted(file.filePath()))
            return file.filePath();
    }
    return {};
}

} // namespace paddock
