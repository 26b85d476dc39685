#include "tests/support/ui/WindowRig.h"

#include <QDBusConnection>
#include <QDBusMessage>
#include <QDBusVariant>
#include <QDBusVirtualObject>
#include <QProcess>
#include <QStandardPaths>
#include <csignal>
#include <sys/prctl.h>

using namespace paddock;
using namespace paddock::test;

namespace {

// Plays the desktop's portal and notification service, on a bus of the test's own.
class Desktop : public QDBusVirtualObject {
public:
    static constexpr uint notificationId = 7;
    QList<QDBusMessage> calls;

    QString introspect(const QString &) const override { return {}; }

    bool handleMessage(const QDBusMessage &message, const QDBusConnection &bus) override
    {
        calls.append(message);
        const QVariant dark = QVariant::fromValue(QDBusVariant(QVariant::fromValue(QDBusVariant(1U))));
        return bus.send(message.createReply(message.member() == "Read" ? dark : QVariant(notificationId)));
    }

    QVariantList waitForCall(const QString &method) const
    {
        const auto find = [&] { return std::ranges::find(calls, method, &QDBusMessage::member); };
        waitUntil([&] { return find() != calls.end(); });
        return find()->arguments();
    }
};

} // namespace

class DesktopTest : public QObject {
    Q_OBJECT

    Folder m_folder;
    QProcess m_daemon;
    Desktop m_desktop;

    static void announce(const QString &path, const QString &name, const QVariantList &arguments)
    {
        QDBusMessage signal =
            QDBusMessage::createSignal(path, name.section('.', 0, -2), name.section('.', -1));
        signal.setArguments(arguments);
        QDBusConnection("desktop").send(signal);
    }

private slots:
    void initTestCase()
    {
        if (QStandardPaths::findExecutable("dbus-daemon").isEmpty())
            QSKIP("dbus-daemon is not installed.");
        const QByteArray address = "unix:path=" + m_folder.path("bus").toUtf8();
        m_folder.write("bus.conf",
                       "<busconfig><listen>" + address +
                           "</listen><policy context='default'><allow own='*'/>"
                           "<allow send_destination='*'/><allow receive_sender='*'/></policy></busconfig>");
        m_daemon.setChildProcessModifier([] { prctl(PR_SET_PDEATHSIG, SIGTERM); });
        m_daemon.start("dbus-daemon",
                       {"--nofork", "--print-address", "--config-file", m_folder.path("bus.conf")});
        waitUntil([this] { return m_daemon.canReadLine(); });
        qputenv("DBUS_SESSION_BUS_ADDRESS", address);
        QDBusConnection::sessionBus();
        QDBusConnection bus = QDBusConnection::connectToBus(address, "desktop");
        QVERIFY(bus.registerVirtualObject("/org", &m_desktop, QDBusConnection::SubPath));
        QVERIFY(bus.registerService("org.freedesktop.portal.Desktop"));
        QVERIFY(bus.registerService("org.freedesktop.Notifications"));
    }

    void cleanupTestCase()
    {
        m_daemon.terminate();
        waitUntil([this] { return m_daemon.state() == QProcess::NotRunning; });
    }

    void followsTheColourScheme()
    {
        const WindowRig rig;
        waitUntil(Theme::isDark);
        announce("/org/freedesktop/portal/desktop", "org.freedesktop.portal.Settings.SettingChanged",
                 {"org.freedesktop.appearance", "color-scheme", QVariant::fromValue(QDBusVariant(2U))});
        waitUntil([] { return !Theme::isDark(); });
    }

    void notifiesOfAnotherThreadsApproval()
    {
        WindowRig rig;
        rig.mock.reply(
            {.text = "Now", .calls = {{"Bash", QJsonObject{{"command", "echo '<b>' > f"}}}}, .held = true});
        rig.send("Go");
        rig.waitForPageText("Now");
        rig.newConversation();
        rig.mock.release();
        QVERIFY_CONTAINS(m_desktop.waitForCall("Notify").at(4).toString(), "echo '&lt;b&gt;'");

        announce("/org/freedesktop/Notifications", "org.freedesktop.Notifications.ActionInvoked",
                 {Desktop::notificationId, "default"});
        rig.click("deny");
        QCOMPARE(m_desktop.waitForCall("CloseNotification").at(0), Desktop::notificationId);
    }

    void notifiesOfAnotherThreadsEnd()
    {
        WindowRig rig;
        m_desktop.calls.clear();
        rig.mock.reply({.text = "Now", .held = true});
        rig.send("Go");
        rig.waitForPageText("Now");
        rig.newConversation();
        rig.mock.release();
        QCOMPARE(m_desktop.waitForCall("Notify").mid(3, 2), QVariantList({"Go", "Finished."}));
    }
};

QTEST_MAIN(DesktopTest)
#include "DesktopTest.moc"
