#include "tests/support/sandbox/Check.h"

#include "base/System.h"

#include <QDeadlineTimer>
#include <QTimer>

namespace paddock::test {

void abortTest(const QString &message, std::source_location where)
{
    qFatal("%s:%u: %s", where.file_name(), where.line(), qPrintable(message));
}

void waitUntil(const std::function<bool()> &condition, std::source_location where)
{
    // Wakes the loop for conditions that no event announces, such as a file appearing.
    QTimer poll;
    poll.start(5);
    const QDeadlineTimer deadline(patienceMs);
    while (!condition()) {
        if (deadline.hasExpired())
            abortTest("The condition never held.", where);
        QCoreApplication::processEvents(QEventLoop::WaitForMoreEvents);
        QCoreApplication::sendPostedEvents(nullptr, QEvent::DeferredDelete);
    }
}

QJsonObject json(const QByteArray &text, std::source_location where)
{
    return must(parseJson(text), where).toObject();
}

Folder::Folder() : m_folder("/var/tmp/paddock-test-XXXXXX") {}

QString Folder::path(const QString &name) const
{
    return name.isEmpty() ? m_folder.path() : m_folder.filePath(name);
}

void Folder::write(const QString &name, const QByteArray &bytes) const
{
    QDir().mkpath(QFileInfo(path(name)).path());
    QFile file(path(name));
    if (!file.open(QIODevice::WriteOnly) || file.write(bytes) != bytes.size())
        abortTest(name + ": " + file.errorString(), std::source_location::current());
}

QByteArray Folder::read(const QString &name) const
{
    return loadFile(path(name)).value_or("(missing)");
}

bool Folder::has(const QString &name) const
{
    const QFileInfo info(path(name));
    return info.exists() || info.isSymLink();
}

} // namespace paddock::test
