#pragma once

#include <QString>

namespace paddock {

// A file that a person wrote for Paddock: UTF-8, or what its byte order mark says, with any line ends.
struct SavedText {
    SavedText(const QString &name, const QByteArray &bytes);

    QString text;      // with line feeds
    QString complaint; // when some of it could not be decoded
};

} // namespace paddock
