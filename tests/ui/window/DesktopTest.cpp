#include "tests/support/ui/WindowRig.h"

#include <QApplication>
#include <QDBusConnection>
#include <QDBusMessage>
#include <QDBusVariant>
#include <QDBusVirtualObject>
#include <unistd.h>

using namespace paddock;
using namespace paddock::test;

namespace {

constexpr auto onOwnBus = "PADDOCK_TEST_BUS";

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
        if (!qEnvironmentVariableIsSet(onOwnBus))
            QSKIP("dbus-run-session is not installed.");
        QDBusConnection bus = QDBusConnection::connectToBus(QDBusConnection::SessionBus, "desktop");
        QVERIFY(bus.registerVirtualObject("/org", &m_desktop, QDBusConnection::SubPath));
        QVERIFY(bus.registerService("org.freedesktop.portal.Desktop"));
        QVERIFY(bus.registerService("org.freedesktop.Notifications"));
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

// The bus comes first, since Qt 6.8 connects to it as the application starts.
int main(int argc, char **argv)
{
    if (!qEnvironmentVariableIsSet(onOwnBus)) {
        const QByteArray config = qgetenv("PADDOCK_SOURCE_DIR") + "/tests/ui/window/bus.conf";
        std::vector<const char *> words{"dbus-run-session", "--config-file", config.constData(), "--"};
        words.insert(words.end(), argv, argv + argc + 1);
        qputenv(onOwnBus, "1");
        execvp(words.front(), const_cast<char **>(words.data()));
        qunsetenv(onOwnBus);
    }
    const QApplication application(argc, argv);
    DesktopTest test;
    return QTest::qExec(&test, argc, argv);
}

#include "DesktopTest.moc"
