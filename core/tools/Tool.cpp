#include "core/tools/Tool.h"

#include <QCryptographicHash>

namespace paddock {

QString Tool::wireName() const
{
    constexpr int longestName = 64; // OpenAI's limit, the lowest among the protocols
    constexpr int hashLength = 8;

    QString wire = name;
    for (QChar &character : wire) {
        if (character.unicode() > 127 || (!character.isLetterOrNumber() && character != '-'))
            character = '_';
    }
    if (wire.size() <= longestName)
        return wire;
    const QByteArray hash = QCryptographicHash::hash(name.toUtf8(), QCryptographicHash::Sha256).toHex();
    return wire.left(longestName - hashLength - 1) + '_' + hash.left(hashLength);
}

} // namespace paddock
