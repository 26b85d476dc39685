#include "core/workspace/PrivateHome.h"

#include <QCryptographicHash>

namespace paddock {

QString privateHome(const Paths &paths, const QString &workspace)
{
    const QByteArray hash = QCryptographicHash::hash(workspace.toUtf8(), QCryptographicHash::Sha256);
    return paths.homes() + '/' + hash.left(12).toHex();
}

} // namespace paddock
