#include "tests/support/core/MockForge.h"

#include "base/Json.h"
#include "tests/support/sandbox/FolderDump.h"

#include <QLocalSocket>
#include <QRegularExpression>
#include <QTcpServer>

namespace paddock::test {

MockForge::MockForge()
{
    m_folder.write("config.yml", "http_unix_socket: " + m_folder.path("api").toUtf8() + '\n');
    m_api.listen(m_folder.path("api"));
    QObject::connect(&m_api, &QLocalServer::newConnection, [this] {
        QLocalSocket *socket = m_api.nextPendingConnection();
        QObject::connect(socket, &QLocalSocket::readyRead, [this, socket, request = QByteArray()]() mutable {
            request += socket->readAll();
            const qsizetype head = request.indexOf("\r\n\r\n");
            const int length = QRegularExpression(R"((?i)content-length: (\d+))")
                                   .match(QString(request))
                                   .captured(1)
                                   .toInt();
            if (head < 0 || request.size() < head + 4 + length)
                return;
            const QByteArray body = answer(request);
            socket->write("HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: " +
                          QByteArray::number(body.size()) + "\r\n\r\n" + body);
            socket->disconnectFromServer();
        });
    });

    runShell(m_folder.path(), "git init -q --bare -b main shop.git");
    QTcpServer free;
    free.listen(QHostAddress::LocalHost);
    m_port = free.serverPort();
    free.close();
    m_daemon.start(runShell(m_folder.path(), "git --exec-path").trimmed() + "/git-daemon",
                   {"--verbose", "--listen=127.0.0.1", QString("--port=%1").arg(m_port), "--export-all",
                    "--enable=receive-pack", "--base-path=" + m_folder.path()});
    QByteArray said;
    waitUntil([&] { return (said += m_daemon.readAllStandardError()).contains("Ready"); });
}

MockForge::~MockForge()
{
    m_daemon.kill();
    m_daemon.waitForFinished();
}

void MockForge::adopt(const QString &folder) const
{
    runShell(folder,
             QString("git remote add origin https://forge.test/team/shop.git; "
                     "git remote set-url --push origin git://127.0.0.1:%1/shop.git; git push -qu origin main")
                 .arg(m_port));
}

QByteArray MockForge::answer(const QByteArray &request)
{
    if (request.startsWith("GET /api/v3/repos/team/shop/actions/jobs/42/logs"))
        return jobLog;
    const QJsonValue body = parseJson(request.mid(request.indexOf("\r\n\r\n"))).value_or(QJsonValue());
    const QString query = body["query"].toString();
    if (query.contains("createPullRequest"))
        opened = body["variables"]["input"].toObject();
    const auto nodes = [](const QJsonArray &items) { return QJsonObject{{"nodes", items}}; };
    const QJsonObject commit{
        {"commit", QJsonObject{{"statusCheckRollup", QJsonObject{{"contexts", nodes(checks)}}}}}};
    const QJsonObject pull{{"id", "PR"},
                           {"number", 7},
                           {"state", "OPEN"},
                           {"title", opened.value("title")},
                           {"url", "https://forge.test/team/shop/pull/7"},
                           {"headRefName", opened.value("headRefName")},
                           {"baseRefName", opened.value("baseRefName")},
                           {"statusCheckRollup", nodes({commit})}};
    const QJsonObject shop{{"id", "SHOP"},
                           {"url", "https://forge.test/team/shop"},
                           {"name", "shop"},
                           {"owner", QJsonObject{{"login", "team"}}},
                           {"viewerPermission", "WRITE"},
                           {"defaultBranchRef", QJsonObject{{"name", "main"}}},
                           {"pullRequests", nodes(opened.isEmpty() ? QJsonArray() : QJsonArray{pull})}};
    QJsonObject data{{"repository", shop}, {"repo_000", shop}, {"viewer", QJsonObject{{"login", "team"}}}};
    if (query.contains("createPullRequest"))
        data = {{"createPullRequest", QJsonObject{{"pullRequest", pull}}}};
    else if (query.contains("__type("))
        data = {};
    else if (query.contains("RepositoryNetwork"))
        data.remove("repository");
    return jsonText(QJsonObject{{"data", data}});
}

} // namespace paddock::test
