#pragma once

#include "base/TaskScope.h"

#include <QPointer>
#include <QTcpServer>

namespace paddock {

class Session;

// The preview's one way into a sandbox: a loopback port that either serves the workspace's files or
// tunnels to one port inside. Other programs can reach it too, so it answers only requests that carry the
// preview's secret. It lives on core's thread.
class PreviewGate : public QTcpServer {
public:
    struct Route {
        std::weak_ptr<Session> session;
        QByteArray secret; // without one it is for the user's browser, which must call it localhost
        int port = 0;      // 0 serves files
    };

    PreviewGate(Route route, QObject *parent);

private:
    void admit(QTcpSocket *socket);

    Route m_route;
    TaskScope m_served; // each has its own copy of the route, and ends with the sandbox
};

struct OpenGate {
    QPointer<PreviewGate> gate; // to be used only on core's thread
    int port = 0;
};

// Fails when the page's file is missing, or nothing listens on the route's port.
Task<Result<OpenGate>> openPreviewGate(PreviewGate::Route route, QString page);

} // namespace paddock
