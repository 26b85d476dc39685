#include "tests/support/sandbox/EchoServer.h"

#include <QTcpSocket>

namespace paddock::test {

EchoServer::EchoServer(const QHostAddress &address)
{
    m_server.listen(address);
    QObject::connect(&m_server, &QTcpServer::newConnection, [this] {
        ++m_connections;
        QTcpSocket *socket = m_server.nextPendingConnection();
        QObject::connect(socket, &QTcpSocket::readyRead, [socket] {
            if (!socket->peek(socket->bytesAvailable()).contains("\r\n\r\n"))
                return;
            const QByteArray body = "served\n" + socket->readAll();
            socket->write("HTTP/1.1 200 OK\r\nContent-Length: " + QByteArray::number(body.size()) +
                          "\r\n\r\n" + body);
            socket->disconnectFromHost();
        });
    });
}

QString EchoServer::hostAndPort() const
{
    return m_server.serverAddress().toString() + ':' + QString::number(port());
}

} // namespace paddock::test
