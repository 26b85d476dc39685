#include "ui/preview/PreviewGate.h"

#include "core/engine/Engine.h"
#include "core/engine/Session.h"
#include "core/workspace/SandboxHost.h"
#include "sandbox/client/Sandbox.h"
#include "ui/preview/SealedView.h"

#include <QMimeDatabase>
#include <QRegularExpression>
#include <QTcpSocket>

namespace paddock {
namespace {

constexpr qint64 maxRequestHeadBytes = 64 << 10;
constexpr std::chrono::seconds requestHeadTimeout(30);

struct GateReply {
    QByteArray status;
    QByteArray body;
    QByteArray type = "text/plain";
    QByteArray headers;
};

void sendReply(const QPointer<QTcpSocket> &socket, const GateReply &reply)
{
    if (!socket)
        return;
    // Pages without a declared encoding are nearly always UTF-8; the others keep their own.
    const bool utf8 = reply.type.startsWith("text/") && reply.body.isValidUtf8();
    socket->write("HTTP/1.1 " + reply.status + "\r\nContent-Type: " + reply.type +
                  (utf8 ? "; charset=utf-8" : "") +
                  "\r\nContent-Length: " + QByteArray::number(reply.body.size()) +
                  "\r\nCache-Control: no-store\r\nConnection: close\r\n" + reply.headers + "\r\n");
    socket->write(reply.body);
    socket->disconnectFromHost();
}

Task<Result<std::shared_ptr<Sandbox>>> sandboxOf(PreviewGate::Route route)
{
    const std::shared_ptr<Session> session = route.session.lock();
    if (!session)
        co_return fail(QObject::tr("The conversation was closed. Open the preview again."));
    co_return co_await session->workspace.sandbox.browse();
}

QByteArray mediaTypeOf(const QString &path)
{
    // Browsers insist on these, and shared-mime-info has other ideas of some.
    static const QHash<QString, QByteArray> strict{{"html", "text/html"},
                                                   {"htm", "text/html"},
                                                   {"js", "text/javascript"},
                                                   {"mjs", "text/javascript"},
                                                   {"wasm", "application/wasm"}};
    const QByteArray known = strict.value(path.section('.', -1).toLower());
    return known.isEmpty()
               ? QMimeDatabase().mimeTypeForFile(path, QMimeDatabase::MatchExtension).name().toLatin1()
               : known;
}

Task<GateReply> fileReply(std::shared_ptr<Sandbox> sandbox, QByteArray head)
{
    const QByteArrayList request = head.left(head.indexOf('\r')).split(' ');
    if (request.first() != "GET")
        co_return GateReply{"405 Method Not Allowed", "Files can only be read. Start a server to do more."};
    const QByteArray page = request.value(1).split('?').first();
    QString path = '.' + QUrl::fromPercentEncoding(page);
    if (path.split('/').contains(".."))
        co_return GateReply{"403 Forbidden", "The preview shows only files of the workspace."};
    if (path.endsWith('/'))
        path += "index.html";
    else if (const auto entry = co_await sandbox->stat(path); entry && entry->type == FileType::Folder)
        co_return GateReply{.status = "302 Found", .headers = "Location: " + page + "/\r\n"};

    const Result<FileBytes> file = co_await sandbox->read(path);
    if (!file)
        co_return GateReply{"404 Not Found", file.error().message.toUtf8()};
    if (file->bytes.size() < file->size)
        co_return GateReply{"413 Content Too Large", "The preview serves files of up to 64 MiB."};
    co_return GateReply{"200 OK", file->bytes, mediaTypeOf(path)};
}

Task<> servePreview(PreviewGate::Route route, QPointer<QTcpSocket> socket, QByteArray head)
{
    const auto sandbox = co_await sandboxOf(route);
    if (!sandbox) {
        sendReply(socket, {"502 Bad Gateway", sandbox.error().message.toUtf8()});
    } else if (route.port == 0) {
        sendReply(socket, co_await fileReply(*sandbox, head));
    } else if (const auto channel = co_await (*sandbox)->connectToPort(route.port); !channel) {
        sendReply(socket, {"502 Bad Gateway", channel.error().message.toUtf8()});
    } else if (socket && socket->state() == QTcpSocket::ConnectedState) {
        QObject::disconnect(socket, &QTcpSocket::disconnected, socket, &QObject::deleteLater);
        co_await relay(*channel, socket);
    }
}

} // namespace

PreviewGate::PreviewGate(Route route, QObject *parent) : QTcpServer(parent), m_route(std::move(route))
{
    connect(this, &QTcpServer::newConnection, this, [this] {
        while (QTcpSocket *socket = nextPendingConnection())
            admit(socket);
    });
}

void PreviewGate::admit(QTcpSocket *socket)
{
    socket->setReadBufferSize(maxRequestHeadBytes);
    connect(socket, &QTcpSocket::disconnected, socket, &QObject::deleteLater);
    auto *waiting = new QTimer(socket);
    connect(waiting, &QTimer::timeout, socket, &QTcpSocket::abort);
    waiting->start(requestHeadTimeout);
    connect(socket, &QTcpSocket::readyRead, waiting, [this, socket, waiting] {
        const QByteArray head = socket->peek(maxRequestHeadBytes);
        if (!waiting->isActive() || (!head.contains("\r\n\r\n") && head.size() < maxRequestHeadBytes))
            return;
        waiting->stop();
        // Any site can point a name of its own at this machine.
        static const QRegularExpression local(R"(\r\nHost: *(([\w-]+\.)*localhost|127\.0\.0\.1):\d+\r\n)",
                                              QRegularExpression::CaseInsensitiveOption);
        if (m_route.secret.isEmpty()
                ? QString::fromLatin1(head.left(head.indexOf("\r\n\r\n") + 2)).contains(local)
                : head.contains(m_route.secret))
            m_served.spawn(servePreview(m_route, socket, head));
        else
            sendReply(socket, {"403 Forbidden", "Only Paddock's preview may use this port."});
    });
}

Task<Result<OpenGate>> openPreviewGate(PreviewGate::Route route, QString page)
{
    const std::shared_ptr<Session> session = route.session.lock();
    const auto sandbox = co_await sandboxOf(route);
    if (!sandbox)
        co_return fail(sandbox.error());
    if (route.port > 0) {
        if (const auto channel = co_await (*sandbox)->connectToPort(route.port); !channel)
            co_return fail(channel.error());
    } else if (const auto file = co_await (*sandbox)->stat('.' + page); !file) {
        co_return fail(file.error());
    }
    auto gate = std::make_unique<PreviewGate>(route, &session->state.notifier());
    // The same port if it is free, since pages often name it.
    const bool listens = route.secret.isEmpty() ? gate->listen(QHostAddress::LocalHost, route.port) ||
                                                      gate->listen(QHostAddress::LocalHost)
                                                : gate->listen(QHostAddress(gateAddress));
    if (!listens)
        co_return fail(QObject::tr("The preview could not open a local port: %1.").arg(gate->errorString()));
    const int port = gate->serverPort();
    co_return OpenGate{gate.release(), port};
}

} // namespace paddock
