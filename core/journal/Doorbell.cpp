#include "core/journal/Doorbell.h"

#include <QFile>
#include <QFileSystemWatcher>
#include <QTimer>
#include <sys/stat.h>

namespace paddock {

struct Doorbell::Private {
    QFile file;
    std::optional<QFileSystemWatcher> watcher;
    std::optional<QTimer> settle;
};

Doorbell::Doorbell(const QString &database, Reason reason) : d(std::make_unique<Private>())
{
    d->file.setFileName(database + (reason == Reason::Commit ? "-commit" : "-mail"));
    d->file.open(QIODevice::Append);
}

Doorbell::~Doorbell() = default;

void Doorbell::ring()
{
    futimens(d->file.handle(), nullptr);
}

void Doorbell::listen(std::function<void()> heard)
{
    if (d->watcher)
        return;
    QTimer &settle = d->settle.emplace();
    settle.setSingleShot(true);
    settle.setInterval(30);
    settle.callOnTimeout(std::move(heard));
    QObject::connect(&d->watcher.emplace(QStringList{d->file.fileName()}), &QFileSystemWatcher::fileChanged,
                     &settle, [&settle] {
                         if (!settle.isActive())
                             settle.start();
                     });
}

} // namespace paddock
