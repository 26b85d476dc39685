#include "base/System.h"

#include "base/FolderSync.h"

#include <QCoreApplication>
#include <QDateTime>
#include <QDir>
#include <QRandomGenerator>
#include <QSaveFile>

namespace paddock {

namespace {

// "pid start-time boot-id", or nothing when there is no such live process.
QString identityOf(const QString &pid)
{
    constexpr int startTimeField = 19; // counted from the state, which follows the name in brackets
    const QByteArray stat = loadFile("/proc/" + pid + "/stat").value_or(QByteArray());
    const QByteArrayList fields = stat.mid(stat.lastIndexOf(')') + 2).split(' ');
    if (fields.size() <= startTimeField || fields.first() == "Z")
        return {};
    return pid + ' ' + fields[startTimeField] + ' ' + QSysInfo::bootUniqueId();
}

} // namespace

QString programPath(const QString &name)
{
    return QDir::cleanPath(QCoreApplication::applicationDirPath() + "/../bin/" + name);
}

QString randomId()
{
    return QString("%1").arg(QRandomGenerator::system()->generate64() >> 16, 12, 16, QChar('0'));
}

qint64 now()
{
    return QDateTime::currentMSecsSinceEpoch();
}

Result<QByteArray> loadFile(const QString &path)
{
    QFile file(path);
    if (!file.open(QIODevice::ReadOnly))
        return fail(QString("Cannot read %1: %2.").arg(path, file.errorString()),
                    file.exists() ? Error::Kind::Failed : Error::Kind::NotFound);
    return file.readAll();
}

Result<> saveFile(const QString &path, const QByteArray &bytes)
{
    const QFileInfo existing(path);
    if (existing.exists() && !existing.isFile()) // the rename would replace a pipe or a device
        return fail(QString("Cannot write %1: it is not a regular file. Name another.").arg(path));
    QDir().mkpath(existing.path());
    QSaveFile file(path);
    if (!file.open(QIODevice::WriteOnly) || file.write(bytes) != bytes.size() || !file.commit())
        return fail(QString("Cannot write %1: %2.").arg(path, file.errorString()));
    syncFolderOf(path);
    return {};
}

QString thisProcessIdentity()
{
    static const QString identity = identityOf(QString::number(QCoreApplication::applicationPid()));
    return identity;
}

bool isProcessAlive(const QString &identity)
{
    return !identity.isEmpty() && identityOf(identity.section(' ', 0, 0)) == identity;
}

} // namespace paddock
