#pragma once

#include "sandbox/base/Async.h"

#include <QNetworkProxy>
#include <QTcpSocket>
#include <QUrl>

namespace paddock {

// The way to one origin. It belongs to the thread's event dispatcher, and is deleted with deleteLater().
class Connection : public QObject {
public:
    // An idle connection of this thread to the URL's origin, or null.
    static Connection *takeIdle(const QUrl &url);
    // Starts to connect, through the system's proxy unless the host is this machine.
    static Task<Connection *> open(QUrl url);

    QTcpSocket &socket() const { return *m_socket; }
    // The proxy that takes whole URLs, which is how plain HTTP passes one.
    const std::optional<QNetworkProxy> &relay() const { return m_relay; }
    bool isEstablished() const { return m_isEstablished; }

    // Keeps it for the next request, for a few seconds.
    void release();
    void close();

private:
    Connection(const QUrl &url, QNetworkProxy proxy);

    QString m_origin;
    QTcpSocket *m_socket;
    std::optional<QNetworkProxy> m_relay;
    bool m_isEstablished = false;
    std::unique_ptr<QObject> m_idleWatch;
};

} // namespace paddock
