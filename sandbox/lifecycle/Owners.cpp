#include "sandbox/lifecycle/Owners.h"

#include <QCryptographicHash>
#include <QDir>

namespace paddock {

Result<QString> workspaceOf(const Owner &owner, const QString &root)
{
    // A hash, since any escaping lets some names collide on a file system that ignores case.
    const QByteArray hash = QCryptographicHash::hash(owner.name.toUtf8(), QCryptographicHash::Sha256).toHex();
    const QString folder = QString("%1/%2-%3").arg(root, nameOf(owner.scope), hash.left(32));
    if (!QDir().mkpath(folder))
        return fail(QString("Cannot create the workspace %1. Check that its disk is writable.").arg(folder));
    return QFileInfo(folder).canonicalFilePath();
}

} // namespace paddock
