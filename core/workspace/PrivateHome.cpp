#include "core/workspace/PrivateHome.h"

#include <QCryptographicHash>

namespace paddock {

QString privateHome(const Paths &paths, const QString &owner)
{
    const QByteArray hash = QCryptographicHash::hash(owner.toUtf8(), QCryptographicHash::Sha256);
    return paths.homes() + '/' + hash.left(12).toHex();
}

} // namespace paddock
