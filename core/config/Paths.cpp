#include "core/config/Paths.h"

#include <QDir>
#include <QStandardPaths>

namespace paddock {

Paths Paths::fromEnvironment()
{
    if (const QString home = qEnvironmentVariable("PADDOCK_HOME"); !home.isEmpty()) {
        const QString folder = QDir::cleanPath(QDir(home).absolutePath());
        return {folder, folder};
    }
    return {QStandardPaths::writableLocation(QStandardPaths::GenericDataLocation) + "/paddock",
            QStandardPaths::writableLocation(QStandardPaths::GenericConfigLocation) + "/paddock"};
}

} // namespace paddock
