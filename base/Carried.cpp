#include "base/Carried.h"

#include <QDir>
#include <QFileInfo>
#include <QStandardPaths>

namespace paddock {

constexpr const char *defaultDataFolders = "/usr/local/share:/usr/share";

QString carriedFile(const QString &name)
{
    static const QString folder = QDir::cleanPath(QFile::symLinkTarget("/proc/self/exe") + "/../../carried");
    const QString path = folder + '/' + name;
    return QFileInfo::exists(path) ? path : QString();
}

void offerCarriedFileTypes()
{
    const QString share = carriedFile("share");
    if (share.isEmpty() ||
        !QStandardPaths::locate(QStandardPaths::GenericDataLocation, "mime/mime.cache").isEmpty())
        return;
    const QString folders = qEnvironmentVariable("XDG_DATA_DIRS", defaultDataFolders);
    qputenv("XDG_DATA_DIRS", QFile::encodeName(folders + ':' + share));
}

QProcessEnvironment hostEnvironment()
{
    QProcessEnvironment environment = QProcessEnvironment::systemEnvironment();
    static const QString addition = ':' + carriedFile("share");
    const QString folders = environment.value("XDG_DATA_DIRS");
    if (addition == ":" || !folders.endsWith(addition))
        return environment;
    if (folders == defaultDataFolders + addition)
        environment.remove("XDG_DATA_DIRS");
    else
        environment.insert("XDG_DATA_DIRS", folders.chopped(addition.size()));
    return environment;
}

} // namespace paddock
