#include "core/net/Authorities.h"

#include "base/Carried.h"

#include <QFile>

namespace paddock {

QByteArray authoritiesFile()
{
    const QString carried = carriedFile("authorities.pem");
    if (carried.isEmpty())
        return {};
    // The system's list comes first: it is kept up to date, and has what its owner added.
    for (const char *path : {"/etc/ssl/certs/ca-certificates.crt",                // Debian, Arch, Gentoo
                             "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem", // Fedora
                             "/etc/pki/tls/certs/ca-bundle.crt",
                             "/etc/ssl/ca-bundle.pem", // openSUSE
                             "/etc/ssl/cert.pem"}) {
        if (QFile::exists(path))
            return path;
    }
    return QFile::encodeName(carried);
}

} // namespace paddock
