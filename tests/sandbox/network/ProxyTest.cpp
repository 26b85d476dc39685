#include "sandbox/network/Proxy.h"

#include "sandbox/network/Upstream.h"
#include "tests/support/sandbox/Check.h"
#include "tests/support/sandbox/EchoServer.h"
#include "tests/support/sandbox/TemporaryVariable.h"

using namespace paddock;
using namespace paddock::test;

namespace {

// A client that sends one request, a few bytes at a time, and waits for the other side to close.
class ScriptedClient : public Channel {
public:
    explicit ScriptedClient(QByteArray request) : m_request(std::move(request)) {}

    Task<QByteArray> read() override
    {
        const QByteArray piece = m_request.left(m_request.size() > 1000 ? 1000 : 7);
        m_request.remove(0, piece.size());
        if (piece.isEmpty())
            co_await m_closed;
        co_return piece;
    }
    Task<bool> write(QByteArray bytes) override
    {
        received += bytes;
        co_return true;
    }
    void closeWrite() override { close(); }
    void close() override { m_closed.resolve(true); }

    QByteArray received;

private:
    QByteArray m_request;
    Deferred<bool> m_closed;
};

template <typename T>
Task<T> ready(T value)
{
    co_return value;
}

} // namespace

class ProxyTest : public QObject {
    Q_OBJECT

    // Names resolve to loopback here, or not at all, so nothing leaves this test.
    QString exchange(const QString &request, const QStringList &grants)
    {
        m_asked.clear();
        m_resolved.clear();
        const auto isGranted = [grants](const Destination &destination) {
            return !grantFor(grants, destination).isEmpty();
        };
        const auto admit = [this, isGranted](Destination destination, QString) {
            m_asked.append(destination.text());
            return ready(isGranted(destination) ? success() : fail("not granted"));
        };
        const auto resolve = [this](QString host, Cancel) {
            m_resolved.append(host);
            return ready(host == "app.test" ? QList{QHostAddress(QHostAddress::LocalHost)}
                                            : QList<QHostAddress>());
        };
        const auto client = std::make_shared<ScriptedClient>(request.toUtf8());
        await(Proxy::serve(std::make_shared<Proxy>(Proxy::Rules{admit, isGranted, resolve}), client));
        return client->received;
    }

    QStringList m_asked;
    QStringList m_resolved;

private slots:
    void classifiesAddresses()
    {
        for (const char *address :
             {"8.8.8.8", "172.32.0.1", "100.128.0.1", "2606:4700::1", "::ffff:8.8.8.8", "64:ff9b::808:808"})
            QVERIFY2(isPublicAddress(QHostAddress(address)), address);
        for (const char *address : {"127.0.0.1",      "127.9.9.9",       "0.0.0.0",       "10.1.2.3",
                                    "172.31.255.255", "192.168.0.1",     "169.254.1.1",   "100.64.0.1",
                                    "224.0.0.1",      "255.255.255.255", "::1",           "::",
                                    "fe80::1",        "fd00::1",         "ff02::1",       "::ffff:127.0.0.1",
                                    "::10.0.0.1",     "64:ff9b::a00:1",  "2002:7f00:1::", "2001::1",
                                    "rubbish"})
            QVERIFY2(!isPublicAddress(QHostAddress(address)), address);
    }

    void chainsToTheEnvironmentsProxy()
    {
        const EchoServer upstream;
        const TemporaryVariable proxy("http_proxy", "me:word@" + upstream.hostAndPort());
        const TemporaryVariable exempt("no_proxy", "10.0.0.0/8, .inner.test");
        const QString answer = exchange("GET http://far.test/a HTTP/1.1\r\n\r\n", {"far.test"});
        QVERIFY_CONTAINS(answer,
                         "GET http://far.test:80/a HTTP/1.1\r\nProxy-Authorization: Basic bWU6d29yZA==");
        exchange("CONNECT far.test:443 HTTP/1.1\r\n\r\n", {"far.test"});
        QCOMPARE(upstream.connections(), 2);
        QVERIFY_CONTAINS(exchange("GET http://other.test/ HTTP/1.1\r\n\r\n", {"far.test"}), "403");
        QVERIFY_CONTAINS(exchange("GET http://app.test/ HTTP/1.1\r\n\r\n", {"app.test"}), "403");
        QCOMPARE(upstream.connections(), 2);
        for (const char *direct :
             {"http://a.inner.test", "https://inner.test", "http://10.1.2.3", "http://localhost"})
            QVERIFY2(upstreamProxyFor(QUrl(direct)).isEmpty(), direct);
    }

    void readsHostsInOneForm()
    {
        const auto canonical = [](const char *text) { return must(parseDestination(text)).text(); };
        QCOMPARE(canonical(" Example.org.:443 "), "example.org:443");
        QCOMPARE(canonical("bücher.example"), "xn--bcher-kva.example");
        QCOMPARE(canonical("*.Example.org"), "*.example.org");
        QCOMPARE(canonical("[0:0::1]:80"), "[::1]:80");
        QCOMPARE(canonical("::1"), "[::1]");
        QCOMPARE(canonical("2130706433"), "127.0.0.1");
        for (const char *text : {"", "*", "a b", "a:0", "a:65536", "a:x", "https://a.org", "a.org/x",
                                 "a..org", "u@a.org", "a\n.org"})
            QVERIFY2(!parseDestination(text), text);
    }

    void grantsCoverOnlyWhatTheyName()
    {
        const QStringList grants{"a.org", "B.org:443", "*.c.org", "*.0.0.1"};
        for (const Destination &covered : QList<Destination>{{"a.org", 1}, {"b.org", 443}, {"x.y.c.org", 80}})
            QVERIFY2(!grantFor(grants, covered).isEmpty(), qPrintable(covered.text()));
        for (const Destination &other : QList<Destination>{{"x.a.org", 1},
                                                           {"a.org.x", 1},
                                                           {"b.org", 80},
                                                           {"c.org", 80},
                                                           {"xc.org", 80},
                                                           {"127.0.0.1", 80}})
            QVERIFY2(grantFor(grants, other).isEmpty(), qPrintable(other.text()));
    }

    void forwardsAPlainRequestToItsOwnHostOnly()
    {
        const EchoServer server;
        const QString reply =
            exchange("GET http://" + server.hostAndPort() +
                         "/a?b=%20 HTTP/1.1\r\nhost: other.test\r\n"
                         "Proxy-Authorization: x\r\nConnection: keep-alive\r\nAccept: */*\r\n\r\n",
                     {"127.0.0.1"});
        QVERIFY2(reply.endsWith("served\nGET /a?b=%20 HTTP/1.1\r\nHost: " + server.hostAndPort() +
                                "\r\nAccept: */*\r\nConnection: close\r\n\r\n"),
                 qPrintable(reply));
    }

    void tunnelsBytesUnchanged()
    {
        const EchoServer server;
        const QString reply =
            exchange(QString("CONNECT localhost:%1 HTTP/1.1\r\n\r\nany bytes\r\n\r\n").arg(server.port()),
                     {"localhost"});
        QVERIFY(reply.startsWith("HTTP/1.1 200 Connection established\r\n\r\n"));
        QVERIFY(reply.endsWith("served\nany bytes\r\n\r\n"));
    }

    void aNameThatLeadsToLoopbackNeedsThatGrantToo()
    {
        const EchoServer server;
        const QString name = QString("app.test:%1").arg(server.port());
        const QString request = "GET http://" + name + " HTTP/1.0\r\n\r\n";
        QVERIFY(exchange(request, {}).startsWith("HTTP/1.1 403"));
        QVERIFY(m_resolved.isEmpty());
        QVERIFY(exchange(request, {"app.test"}).startsWith("HTTP/1.1 403"));
        QCOMPARE(m_asked, QStringList({name, server.hostAndPort()}));
        QCOMPARE(server.connections(), 0);
        QVERIFY_CONTAINS(exchange(request, {"app.test", server.hostAndPort()}), "served\nGET / HTTP/1.0");
        QCOMPARE(m_resolved, QStringList{"app.test"});
    }

    void saysWhyItCannotServe()
    {
        QVERIFY(exchange("GET / HTTP/1.1\r\n\r\n", {}).startsWith("HTTP/1.1 400"));
        QVERIFY(exchange("CONNECT *.a.test:443 HTTP/1.1\r\n\r\n", {"*.a.test"}).startsWith("HTTP/1.1 400"));
        QVERIFY(exchange(QString(Proxy::maxHeadBytes + 1, 'x'), {}).startsWith("HTTP/1.1 431"));
        QVERIFY_CONTAINS(exchange("CONNECT none.test:443 HTTP/1.1\r\n\r\n", {"none.test"}),
                         "does not resolve");
        const QString closed = EchoServer().hostAndPort();
        QVERIFY_CONTAINS(exchange("CONNECT " + closed + " HTTP/1.1\r\n\r\n", {closed}), "refused");
    }
};

QTEST_GUILESS_MAIN(ProxyTest)
#include "ProxyTest.moc"
