#include "ui/inbox/DesktopNotifier.h"

#include <QDBusConnection>
#include <QDBusPendingCallWatcher>
#include <QDBusPendingReply>

namespace paddock {

namespace {

const QString notificationService = "org.freedesktop.Notifications";
const QString notificationPath = "/org/freedesktop/Notifications";

QDBusPendingCall callNotifications(const QString &method, const QVariantList &arguments)
{
    QDBusMessage message =
        QDBusMessage::createMethodCall(notificationService, notificationPath, notificationService, method);
    message.setArguments(arguments);
    return QDBusConnection::sessionBus().asyncCall(message);
}

} // namespace

DesktopNotifier::DesktopNotifier(QObject *parent) : QObject(parent)
{
    QDBusConnection::sessionBus().connect({}, notificationPath, notificationService, "ActionInvoked", this,
                                          SLOT(actionInvoked(uint)));
}

void DesktopNotifier::notify(const QString &key, const QString &title, const QString &text)
{
    constexpr uint replacesNone = 0;
    constexpr int usualTimeout = -1;
    // Desktops read the body as markup.
    auto *watcher = new QDBusPendingCallWatcher(
        callNotifications("Notify", {"Paddock", replacesNone, "paddock", title, text.toHtmlEscaped(),
                                     QStringList{"default", "Show"},
                                     QVariantMap{{"desktop-entry", "paddock"}}, usualTimeout}),
        this);
    connect(watcher, &QDBusPendingCallWatcher::finished, this, [this, watcher, key] {
        if (const QDBusPendingReply<uint> reply = *watcher; reply.isValid())
            m_shown.insert(key, reply.value());
        watcher->deleteLater();
    });
}

void DesktopNotifier::withdraw(const QString &key)
{
    if (m_shown.contains(key))
        callNotifications("CloseNotification", {m_shown.take(key)});
}

void DesktopNotifier::actionInvoked(uint notification)
{
    if (const QString key = m_shown.key(notification); !key.isEmpty())
        emit clicked(key);
}

} // namespace paddock
