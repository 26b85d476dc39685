#pragma once

#include <QHash>
#include <QObject>

namespace paddock {

// Notifications through the desktop's own service. Without one, nothing happens.
class DesktopNotifier : public QObject {
    Q_OBJECT

public:
    explicit DesktopNotifier(QObject *parent);

    void notify(const QString &key, const QString &title, const QString &text);
    void withdraw(const QString &key);

signals:
    void clicked(const QString &key);

private slots:
    void actionInvoked(uint notification);

private:
    QHash<QString, uint> m_shown;
};

} // namespace paddock
