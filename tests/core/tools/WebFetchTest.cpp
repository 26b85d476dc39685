#include "core/text/Html.h"
#include "tests/support/core/Calls.h"
#include "tests/support/sandbox/EchoServer.h"
#include "tests/support/sandbox/TemporaryVariable.h"

using namespace paddock;
using namespace paddock::test;

namespace {

// A second mock is the site.
struct Browsing : Rig {
    MockModel site;
    const QString origin = site.baseUrl().chopped(3);

    void page(const QString &path, const QByteArray &body, const QByteArray &type = "text/html")
    {
        site.serve(path, [=](const MockRequest &) { return MockReply::raw(body, type); });
    }
    QString fetches(const QString &url) { return callOnce(*this, "WebFetch", {{"url", url}}); }
};

} // namespace

class WebFetchTest : public QObject {
    Q_OBJECT

private slots:
    void aPageBecomesText()
    {
        QCOMPARE(
            htmlAsText("<!doctype html><title>T</title><style>p>a{}</style><!-- <p>no --><h2>A &amp; B</h2>\n"
                       "<p>one\n two <a title='x' href=\"/c?a=1&amp;b\">link</a><script>if (a<b) x()</script>"
                       "<ul><li>1 < 2<li>&#x1F600;&bogus;</ul><pre>a\n  b</pre>"),
            QString("T\n\n## A & B\n\none two link (/c?a=1&b)\n\n- 1 < 2\n- 😀&bogus;\n\na\n  b"));
    }

    void itFollowsTheThreadsNetwork()
    {
        Browsing rig;
        rig.page("/doc", "<p>caf\xe9", "text/html; charset=ISO-8859-1");
        rig.start({{"mode", "auto"}});
        QVERIFY_CONTAINS(rig.fetches(rig.origin + "/doc"), "network is off");

        rig.start({{"mode", "auto"}, {"network", "ask"}});
        rig.model.call("WebFetch", QJsonObject{{"url", rig.origin + "/doc"}});
        QCOMPARE(rig.prompt().reason, EndReason::Paused);
        QCOMPARE(rig.pending().first().kind, InterruptKind::Network);
        rig.model.call("WebFetch", QJsonObject{{"url", rig.origin + "/doc"}});
        rig.model.say("Done.");
        rig.approve();
        QVERIFY(rig.model.lastRequest().lastToolResult().startsWith(u"café"));

        rig.start({{"mode", "auto"}, {"network", "on"}});
        QCOMPARE(rig.fetches(rig.origin + "/doc"), "(paused)");
        QCOMPARE(rig.pending().first().preview["rules"], QJsonArray{"WebFetch(domain:127.0.0.1)"});
    }

    void eachRedirectIsJudgedAnew()
    {
        Browsing rig;
        const EchoServer other(QHostAddress("127.0.0.2"));
        rig.page("/doc", "here", "text/plain");
        for (const auto &[path, target] :
             {std::pair{"/near", QString("/doc")}, {"/far", "http://" + other.hostAndPort()}})
            rig.site.serve(path, [target](const MockRequest &) {
                return MockReply{.status = 302, .headers = {{"Location", target.toUtf8()}}, .body = ""};
            });
        rig.start({{"network", "ask"},
                   {"allow", QJsonArray{"WebFetch(domain:127.0.0.1)"}},
                   {"deny", QJsonArray{"WebFetch(domain:127.0.0.2)"}}});
        QVERIFY(rig.fetches(rig.origin + "/near").startsWith("here"));
        QVERIFY_CONTAINS(rig.fetches(rig.origin + "/far"), "deny rule");
        QCOMPARE(other.connections(), 0);
        QVERIFY_CONTAINS(rig.fetches("file:///etc/passwd"), "not a web address");
    }

    void aLongPageCanBeReadOnAndABinaryOneIsNamed()
    {
        Browsing rig;
        rig.page("/long", QByteArray("<p>words").repeated(9000) + "<p>THE END");
        rig.page("/zip", QByteArray(100, '\0'), "application/zip");
        rig.start({{"network", "ask"}, {"allowHosts", QJsonArray{"127.0.0.1"}}});
        const QString path =
            QRegularExpression("output:\\w+").match(rig.fetches(rig.origin + "/long")).captured();
        QVERIFY_CONTAINS(callOnce(rig, "Read", {{"path", path}, {"startLine", 18'000}}), "THE END");
        QVERIFY_CONTAINS(rig.fetches(rig.origin + "/zip"), "100 bytes of application/zip");
        QVERIFY_CONTAINS(rig.fetches(rig.origin + "/missing"), "HTTP 404");
    }

    // Refused before any look-up, so nothing leaves this machine.
    void aRegistrysHostsAreAskedForTogether()
    {
        Rig rig;
        rig.start({{"mode", "auto"}, {"network", "ask"}});
        rig.model.call("Bash",
                       {{"command", "curl -s https://files.pythonhosted.org/; curl -s https://pypi.org/"}});
        QCOMPARE(rig.prompt().reason, EndReason::Paused);
        QCOMPARE(rig.pending().size(), 1);
        QVERIFY_CONTAINS(rig.pending().first().reason, "PyPI");
        rig.model.say("Done.");
        rig.resume({{.interrupt = rig.pending().first().id,
                     .decision = Decision::Approve,
                     .always = true,
                     .forProject = true}});
        rig.start();
        QCOMPARE(rig.session().state.settings().allowHosts,
                 QStringList({"pypi.org:443", "files.pythonhosted.org:443"}));
    }
};

QTEST_GUILESS_MAIN(WebFetchTest)
#include "WebFetchTest.moc"
