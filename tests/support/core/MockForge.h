#pragma once

#include "tests/support/sandbox/Check.h"
#include "tests/support/sandbox/TemporaryVariable.h"

#include <QJsonArray>
#include <QJsonObject>
#include <QLocalServer>
#include <QProcess>

namespace paddock::test {

// The repository team/shop of a forge: a real git server on loopback for pushes, and as much of GitHub's API
// as the real gh needs for a pull request. Gh reaches that through a socket file, so no name is ever looked
// up.
class MockForge {
public:
    MockForge();
    ~MockForge();

    // Makes it the folder's origin, and pushes main.
    void adopt(const QString &folder) const;
    QString repository() const { return m_folder.path("shop.git"); }

    QJsonObject opened; // the input of the pull request, once there is one
    QJsonArray checks;
    QByteArray jobLog;

private:
    QByteArray answer(const QByteArray &request);

    Folder m_folder;
    QLocalServer m_api;
    QProcess m_daemon;
    int m_port = 0;
    TemporaryVariable m_config{"GH_CONFIG_DIR", m_folder.path()};
    TemporaryVariable m_host{"GH_HOST", "forge.test"};
    TemporaryVariable m_token{"GH_ENTERPRISE_TOKEN", "made-up-token"};
};

} // namespace paddock::test
