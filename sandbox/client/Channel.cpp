#include "sandbox/client/Channel.h"

#include <QTcpSocket>

namespace paddock {

namespace {

constexpr qint64 socketBufferBytes = 256 << 10;

// Resolves when anything happens to the socket.
Task<> socketActivity(QTcpSocket *socket)
{
    const Deferred<bool> happened;
    const QObject scope;
    const auto wake = [happened] { happened.resolve(true); };
    QObject::connect(socket, &QTcpSocket::readyRead, &scope, wake);
    QObject::connect(socket, &QTcpSocket::bytesWritten, &scope, wake);
    QObject::connect(socket, &QTcpSocket::stateChanged, &scope, wake);
    co_await happened;
}

Task<> copyToSocket(std::shared_ptr<Channel> channel, QTcpSocket *socket)
{
    const auto isConnected = [socket] { return socket->state() == QAbstractSocket::ConnectedState; };
    for (QByteArray bytes = co_await channel->read(); !bytes.isEmpty(); bytes = co_await channel->read()) {
        if (isConnected())
            socket->write(bytes);
        while (isConnected() && socket->bytesToWrite() > socketBufferBytes)
            co_await socketActivity(socket);
    }
    socket->disconnectFromHost();
}

} // namespace

Task<> relay(std::shared_ptr<Channel> channel, QTcpSocket *socket)
{
    socket->setParent(nullptr);
    socket->setReadBufferSize(socketBufferBytes);
    Task<> toSocket = copyToSocket(channel, socket);
    while (socket->bytesAvailable() > 0 || socket->state() != QAbstractSocket::UnconnectedState) {
        if (socket->bytesAvailable() > 0)
            co_await channel->write(socket->readAll());
        else
            co_await socketActivity(socket);
    }
    channel->close();
    co_await toSocket;
    socket->deleteLater();
}

} // namespace paddock
