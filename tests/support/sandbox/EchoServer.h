#pragma once

#include <QTcpServer>

namespace paddock::test {

// An HTTP server on loopback that answers "served", followed by the request as it arrived.
class EchoServer {
public:
    explicit EchoServer(const QHostAddress &address = QHostAddress::LocalHost);

    int port() const { return m_server.serverPort(); }
    QString hostAndPort() const;
    int connections() const { return m_connections; }

private:
    QTcpServer m_server;
    int m_connections = 0;
};

} // namespace paddock::test
