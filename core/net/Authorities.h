#pragma once

#include <QByteArray>

namespace paddock {

// The file of trusted certificates, for the archive's libcurl, which knows only Debian's place for it.
// Empty when libcurl is the system's own.
QByteArray authoritiesFile();

} // namespace paddock
