#include "tests/support/ui/WaitFor.h"
#include "tests/support/ui/WindowRig.h"
#include "ui/preview/PreviewTarget.h"

#include <QLabel>
#include <QLineEdit>
#include <QTcpServer>
#include <QTcpSocket>
#include <QUdpSocket>
#include <QWebEngineProfile>
#include <QWebEngineView>

using namespace paddock;
using namespace paddock::test;

namespace {

void preview(const WindowRig &rig, const QString &address)
{
    rig.trigger("showPreview");
    rig.find<QLineEdit>("previewAddress")->setText(address);
    QTest::keyClick(rig.find("previewAddress"), Qt::Key_Return);
}

QWebEngineView *view(const WindowRig &rig)
{
    return rig.find<QWebEngineView>("previewView");
}

QString labels(const WindowRig &rig)
{
    QString text;
    for (const QLabel *label : rig.find("previewPane")->findChildren<QLabel *>())
        text += label->text() + '\n';
    return text;
}

} // namespace

class PreviewTest : public QObject {
    Q_OBJECT

private slots:
    void readsAddresses()
    {
        const auto read = [](const QString &address) {
            const auto target = PreviewTarget::parse(address, "/project");
            return target ? target->address() : target.error().message;
        };
        QCOMPARE(read(" 3000 "), "localhost:3000");
        QCOMPARE(read(":3000/a?b=1"), "localhost:3000/a?b=1");
        QCOMPARE(read("HTTP://0.0.0.0:8080/x"), "localhost:8080/x");
        QCOMPARE(read("/project/site/a #1.html"), "site/a #1.html");
        QCOMPARE(read("2024/index.html"), "2024/index.html");
        QVERIFY_CONTAINS(read("99999"), "1 to 65535");
        QVERIFY_CONTAINS(read("../secret.html"), "outside the workspace");
        QVERIFY_CONTAINS(read("http://elsewhere.invalid/"), "only files of the workspace");
    }

    void showsAFileWithItsAssetsAndNothingElse()
    {
        WindowRig rig({{"mode", "allow-all"}});
        QTcpServer outside;
        QVERIFY(outside.listen(QHostAddress::LocalHost));
        rig.project.write(
            "site/index.html",
            "<link rel=stylesheet href=style.css><h1>Café</h1><script type=module src=app.js></script>");
        rig.project.write("site/style.css", "h1 { color: rgb(1, 2, 3) }");
        rig.project.write("data.txt", "first");
        rig.project.write(
            "site/app.js",
            "const outside = '127.0.0.1:" + QByteArray::number(outside.serverPort()) +
                "';"
                "for (const rel of ['preconnect', 'prefetch'])"
                "  document.head.append(Object.assign(document.createElement('link'), {rel, href: '//' + "
                "outside}));"
                "const data = await (await fetch('../data.txt')).text();"
                "const fetched = await fetch('http://' + outside).then(() => 'open', () => 'shut');"
                "const socket = await new Promise(done => new WebSocket('ws://' + outside).onerror = () => "
                "done('shut'));"
                "const heading = document.querySelector('h1');"
                "document.title = [data, heading.innerText, getComputedStyle(heading).color, fetched, socket,"
                "                  typeof qt].join(' ');");
        QVERIFY(!rig.find("previewPane")->findChild<QWebEngineView *>());
        rig.trigger("showPreview");
        rig.screenshot("preview-empty");
        preview(rig, "site");
        WAIT_EQUAL(view(rig)->title(), "first Café rgb(1, 2, 3) shut shut undefined");
        QVERIFY(!outside.hasPendingConnections());
        QVERIFY(view(rig)->page()->profile()->isOffTheRecord());
        QVERIFY(rig.isShown("previewBlocked"));
        rig.screenshot("preview");

        rig.mock.call("Edit", R"({"path": "data.txt", "oldString": "first", "newString": "second"})");
        rig.mock.say("Done.");
        rig.workbench().sendPrompt({"Change it"});
        WAIT_CONTAINS(view(rig)->title(), "second");

        QTcpSocket stranger;
        stranger.connectToHost(view(rig)->url().host(), view(rig)->url().port());
        stranger.write("GET /data.txt HTTP/1.1\r\n\r\n");
        WAIT_CONTAINS(stranger.peek(100), "403");
    }

    void webRtcAndWebTransportLeadNowhere()
    {
        WindowRig rig;
        // The flags must hold when the variable that gave them is gone.
        waitUntil([] { return !qEnvironmentVariable("QTWEBENGINE_CHROMIUM_FLAGS").contains("resolver"); });
        QUdpSocket datagrams;
        QTcpServer streams;
        QVERIFY(datagrams.bind(QHostAddress::LocalHost) && streams.listen(QHostAddress::LocalHost));
        rig.project.write(
            "index.html",
            QString("<script type=module>"
                    "const peer = new RTCPeerConnection({iceServers: [{urls: 'stun:127.0.0.1:%1'},"
                    "  {urls: ['turn:127.0.0.1:%1', 'turn:127.0.0.1:%2?transport=tcp'], username: 'a', "
                    "credential: 'b'}]});"
                    "const gathered = new Promise(done => peer.onicecandidate = event => event.candidate || "
                    "done());"
                    "peer.createDataChannel('a');"
                    "await peer.setLocalDescription();"
                    "await Promise.race([gathered, new Promise(done => setTimeout(done, 3000))]);"
                    "document.title = await new WebTransport('https://127.0.0.1:%1').ready.then(() => "
                    "'open', () => 'shut');"
                    "</script>")
                .arg(datagrams.localPort())
                .arg(streams.serverPort())
                .toUtf8());
        preview(rig, "index.html");
        waitUntil([&] { return view(rig)->title() == "shut" || datagrams.hasPendingDatagrams(); });
        QVERIFY(!datagrams.hasPendingDatagrams() && !streams.hasPendingConnections());
    }

    void reachesAServerInsideTheSandbox()
    {
        WindowRig rig({{"mode", "allow-all"}, {"network", "off"}});
        preview(rig, "8123");
        WAIT_CONTAINS(labels(rig), "Nothing answers on port 8123");

        rig.project.write(
            "serve.pl",
            "use IO::Socket::INET; $| = 1;"
            "my $server = IO::Socket::INET->new(LocalAddr => '127.0.0.1:8123', Listen => 9) or die;"
            "open(my $ready, '>', 'ready'); close $ready;"
            "while (my $client = $server->accept) {"
            "  while (<$client>) { last if /^\\r$/ }"
            "  print $client \"HTTP/1.0 200 OK\\r\\nContent-Type: "
            "text/html\\r\\n\\r\\n<title>inside</title>\";"
            "}");
        rig.mock.call("Bash", R"({"command": "perl serve.pl", "waitUntil": 0})");
        rig.mock.say("It runs.");
        rig.workbench().sendPrompt({"Serve"});
        waitUntil([&] { return rig.project.has("ready"); });
        rig.click("previewReload");
        WAIT_EQUAL(view(rig)->title(), "inside");
        QCOMPARE(rig.find<QLineEdit>("previewAddress")->text(), "localhost:8123/");

        rig.newConversation();
        QVERIFY(!rig.find("previewPane")->findChild<QWebEngineView *>());
    }
};

QTEST_MAIN(PreviewTest)
#include "PreviewTest.moc"
