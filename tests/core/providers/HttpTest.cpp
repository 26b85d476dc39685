#include "core/net/Http.h"
#include "core/net/SseParser.h"
#include "sandbox/drivers/HostCommand.h"
#include "tests/support/core/MockModel.h"
#include "tests/support/sandbox/Check.h"

#include <QProcess>
#include <QSslKey>
#include <QSslServer>
#include <QTcpSocket>

using namespace paddock;
using namespace paddock::test;
using namespace std::chrono_literals;

namespace {

// Answers each request with the next of its answers, byte for byte.
template <typename Server = QTcpServer>
struct RawServer {
    explicit RawServer(const QByteArrayList &list, bool closes = false) : answers(list)
    {
        server.listen(QHostAddress::LocalHost);
        QObject::connect(&server, &QTcpServer::pendingConnectionAvailable, [this, closes] {
            QTcpSocket *socket = server.nextPendingConnection();
            ++connections;
            QObject::connect(socket, &QTcpSocket::readyRead, [this, socket, closes] {
                requests.append(socket->readAll());
                const QByteArray answer = answers.isEmpty() ? QByteArray() : answers.takeFirst();
                socket->write(answer);
                if (closes || answer.isEmpty())
                    socket->disconnectFromHost();
            });
        });
    }

    QString url(const QString &scheme = "http") const
    {
        return QString("%1://127.0.0.1:%2").arg(scheme).arg(server.serverPort());
    }

    QByteArrayList answers;
    QByteArrayList requests;
    int connections = 0;
    Server server;
};

const QByteArray plainAnswer = "HTTP/1.1 200 OK\r\nContent-Length: 2\r\nX-Empty:\r\nX-Name: one\r\n\r\nok";

QByteArray redirectTo(const QString &location)
{
    return "HTTP/1.1 307 Moved\r\nContent-Length: 0\r\nLocation: " + location.toUtf8() + "\r\n\r\n";
}

HttpRequest get(const QString &url)
{
    return {.method = "GET", .url = url, .headers = {{"Authorization", "Bearer secret"}}};
}

HttpRequest chatRequest(const MockModel &mock)
{
    return {.url = mock.baseUrl() + "/chat/completions", .body = "{}"};
}

} // namespace

class HttpTest : public QObject {
    Q_OBJECT

private slots:
    void readsHeadersAndReusesTheConnection()
    {
        RawServer server({"HTTP/1.1 100 Continue\r\n\r\n" + plainAnswer, plainAnswer});
        const HttpResponse response = must(sendHttp(get(server.url() + "/a b?q=1")));
        QCOMPARE(response.status, 200);
        QCOMPARE(response.body, "ok");
        QCOMPARE(response.header("x-name"), "one");
        QVERIFY(server.requests[0].startsWith("GET /a%20b?q=1 HTTP/1.1\r\nHost: 127.0.0.1:"));
        must(sendHttp(get(server.url())));
        QCOMPARE(server.connections, 1);
    }

    void aBodyMayEndWithItsConnection()
    {
        RawServer server({"HTTP/1.0 200 OK\r\n\r\nall of it"}, true);
        QCOMPARE(must(sendHttp(get(server.url()))).body, "all of it");
    }

    void unpacksCompressedBodiesWithinTheLimit()
    {
        const QByteArray text = QByteArray("walrus ").repeated(1000);
        const QByteArray packed = qCompress(text).sliced(4);
        const QByteArray answer = "HTTP/1.1 200 OK\r\nContent-Encoding: deflate\r\nContent-Length: " +
                                  QByteArray::number(packed.size()) + "\r\n\r\n" + packed;
        RawServer server({answer, answer});
        HttpRequest request = get(server.url());
        QCOMPARE(must(sendHttp(request)).body, text);
        QVERIFY_CONTAINS(server.requests[0], "gzip");
        request.maxBytes = 1000;
        QVERIFY_CONTAINS(errorOf(await(sendHttp(request))), "larger than the limit");
    }

    void sortsFailures()
    {
        RawServer cut({"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nhalf"}, true);
        QCOMPARE(await(sendHttp(get(cut.url()))).error().kind, Error::Kind::Busy);
        RawServer silent({});
        QCOMPARE(await(sendHttp(get(silent.url("https")))).error().kind, Error::Kind::Busy);
        RawServer other({"SSH-2.0-OpenSSH\r\n"});
        QVERIFY_CONTAINS(errorOf(await(sendHttp(get(other.url())))), "not valid HTTP");
        const QString closed = other.url();
        other.server.close();
        QCOMPARE(await(sendHttp(get(closed))).error().kind, Error::Kind::NotFound);
        QVERIFY_CONTAINS(errorOf(await(sendHttp(get("ftp://example.invalid")))), "http://");

        RawServer large({plainAnswer});
        HttpRequest request = get(large.url());
        request.maxBytes = 1;
        QVERIFY_CONTAINS(errorOf(await(sendHttp(request))), "larger than the limit");
        request.headers = {{"X-Key", "a\r\nX-Other: b"}};
        QVERIFY_CONTAINS(errorOf(await(sendHttp(request))), "line break");
    }

    void repeatsOnlyWhatMayBeRepeated()
    {
        RawServer server({plainAnswer, "", plainAnswer, "", plainAnswer});
        HttpRequest request = get(server.url());
        must(sendHttp(request));
        QCOMPARE(await(sendHttp(request)).error().kind, Error::Kind::Busy);
        request.isRepeatable = true;
        must(sendHttp(request));
        must(sendHttp(request));
        QCOMPARE(server.requests.size(), 5);
    }

    void followsRedirectsOnlyWithinTheOrigin()
    {
        RawServer elsewhere({plainAnswer});
        RawServer server({redirectTo("/next"), plainAnswer, redirectTo(elsewhere.url())});
        QCOMPARE(must(sendHttp(get(server.url()))).body, "ok");
        QVERIFY(server.requests[1].startsWith("GET /next "));
        QVERIFY_CONTAINS(errorOf(await(sendHttp(get(server.url())))), "redirects to");
        QCOMPARE(elsewhere.connections, 0);
    }

    void manyStreamsStayOpenUntilStalledOrCancelled()
    {
        MockModel mock;
        mock.setLean(true);
        mock.otherwise([](const MockRequest &) { return MockReply{.text = "a", .held = true}; });
        std::stop_source stop;
        std::vector<Task<Result<HttpResponse>>> streams(20);
        for (auto &stream : streams)
            stream = sendHttp(chatRequest(mock), stop.get_token());
        waitUntil([&] { return mock.heldStreams() == 20; });

        HttpRequest impatient = chatRequest(mock);
        impatient.stallTimeout = 50ms;
        QVERIFY_CONTAINS(errorOf(await(sendHttp(impatient))), "sent nothing");
        // Programs that start meanwhile get no part of them.
        QVERIFY(!must(runOnHost({"ls", {"-l", "/proc/self/fd"}})).contains("socket"));
        QProcess other;
        other.start("cat", {});
        QVERIFY(other.waitForStarted());
        stop.request_stop();
        for (auto &stream : streams)
            QCOMPARE(await(std::move(stream)).error().kind, Error::Kind::Cancelled);
        waitUntil([&] { return mock.heldStreams() == 0; });
        other.closeWriteChannel();
        QVERIFY(other.waitForFinished());
    }

    void aReaderCanStopEarly()
    {
        MockModel mock;
        mock.setLean(true);
        mock.reply({.text = "a", .held = true});
        HttpRequest request = chatRequest(mock);
        request.body = QByteArray(3 << 20, 'x');
        request.onData = [](const HttpResponse &, const QByteArray &) { return false; };
        QCOMPARE(must(sendHttp(request)).status, 200);
        QCOMPARE(mock.lastRequest().bytes, request.body);
        waitUntil([&] { return mock.heldStreams() == 0; });
    }

    void usesTheSystemProxy()
    {
        RawServer proxy({plainAnswer, "HTTP/1.1 403 No\r\nContent-Length: 0\r\n\r\n"}, true);
        for (const char *name : {"https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"})
            qunsetenv(name);
        qputenv("http_proxy", proxy.url().toUtf8());
        QCOMPARE(must(sendHttp(get("http://model.invalid/v1"))).body, "ok");
        QVERIFY(proxy.requests[0].startsWith("GET http://model.invalid/v1 HTTP/1.1"));
        QVERIFY(!await(sendHttp(get("https://model.invalid/v1"))));
        QVERIFY(proxy.requests[1].startsWith("CONNECT model.invalid:443 "));
        QVERIFY(!proxy.requests[1].contains("secret"));

        RawServer local({plainAnswer});
        must(sendHttp(get(local.url())));
        QCOMPARE(local.connections, 1);
    }

    void checksCertificates()
    {
        const Folder folder;
        const QString arguments =
            "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1";
        if (QProcess::execute("openssl", arguments.split(' ') << "-keyout" << folder.path("key") << "-out"
                                                              << folder.path("cert")))
            QSKIP("openssl is not installed");
        QSslConfiguration own = QSslConfiguration::defaultConfiguration();
        own.setLocalCertificate(QSslCertificate(folder.read("cert")));
        own.setPrivateKey(QSslKey(folder.read("key"), QSsl::Rsa));
        own.setPeerVerifyMode(QSslSocket::VerifyNone);
        RawServer<QSslServer> server({plainAnswer, plainAnswer});
        server.server.setSslConfiguration(own);

        QVERIFY_CONTAINS(errorOf(await(sendHttp(get(server.url("https"))))), "No secure connection");
        QVERIFY(server.requests.isEmpty());
        qunsetenv("CURL_CA_BUNDLE");
        qputenv("SSL_CERT_FILE", folder.path("cert").toUtf8());
        const auto restore = qScopeGuard([] { qunsetenv("SSL_CERT_FILE"); });
        for (int round = 0; round < 2; ++round)
            QCOMPARE(must(sendHttp(get(server.url("https")))).body, "ok");

        // The server hangs up at the first bytes, which show what was agreed.
        own.setAllowedNextProtocols({"h2"});
        RawServer<QSslServer> newer({});
        newer.server.setSslConfiguration(own);
        QVERIFY(!await(sendHttp(get(newer.url("https")))));
        QVERIFY(newer.requests.value(0).startsWith("PRI * HTTP/2.0"));
    }

    void eventsDoNotDependOnSplitsOrLineEnds()
    {
        const QByteArray stream =
            "\xEF\xBB\xBF"
            "data: a\n\n: note\n\nevent: e\nid: 7\ndata:b\ndata\ndata:  c\n\ndata: last";
        const QList<SseEvent> expected{{"", "a", ""}, {"e", "b\n\n c", "7"}, {"", "last", "7"}};
        for (const char *lineEnd : {"\n", "\r\n", "\r"}) {
            const QByteArray bytes = QByteArray(stream).replace("\n", lineEnd);
            for (qsizetype cut = 0; cut <= bytes.size(); ++cut) {
                SseParser parser;
                QList<SseEvent> events = parser.feed(bytes.first(cut));
                events += parser.feed(bytes.sliced(cut));
                QVERIFY(events + parser.finish() == expected);
            }
        }
    }
};

QTEST_GUILESS_MAIN(HttpTest)
#include "HttpTest.moc"
