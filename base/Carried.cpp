#include "base/Carried.h"

#include <QDir>
#include <QFileInfo>

namespace paddock {

QString carriedFile(const QString &name)
{
    static const QString folder = QDir::cleanPath(QFile::symLinkTarget("/proc/self/exe") + "/../../carried");
    const QString path = folder + '/' + name;
    return QFileInfo::exists(path) ? path : QString();
}

} // namespace paddock
