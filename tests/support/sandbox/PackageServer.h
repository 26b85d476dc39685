#pragma once

#include "tests/support/sandbox/Check.h"

#include <QProcess>

namespace paddock::test {

// Serves a package "demo", whose file `word` says "delivered", over HTTP and TLS: to git at /demo.git, to pip
// at /simple and to npm at /npm-SCHEME. It listens on 127.0.0.2, which a sandbox's NO_PROXY does not cover.
class PackageServer {
public:
    PackageServer();
    ~PackageServer();

    QString hostAndPort(const QString &scheme) const { return m_folder.read(scheme); }
    QByteArray certificate() const { return m_folder.read("cert.pem"); }

private:
    Folder m_folder;
    QProcess m_server;
};

} // namespace paddock::test
