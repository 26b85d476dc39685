#include "tests/support/core/Killer.h"

#include "base/System.h"

#include <QDeadlineTimer>
#include <csignal>

namespace paddock::test {

namespace {

QByteArray procFile(qint64 pid, const QString &name)
{
    return loadFile(QString("/proc/%1/%2").arg(pid).arg(name)).value_or(QByteArray());
}

// The process itself or its nearest descendant that runs the program; 0 when there is none.
qint64 descendantRunning(qint64 pid, const QString &program)
{
    if (QFileInfo(QFile::symLinkTarget(QString("/proc/%1/exe").arg(pid))).fileName() == program ||
        procFile(pid, "comm").trimmed() == program)
        return pid;
    for (const QByteArray &child :
         procFile(pid, QString("task/%1/children").arg(pid)).simplified().split(' ')) {
        if (const qint64 found = child.isEmpty() ? 0 : descendantRunning(child.toLongLong(), program))
            return found;
    }
    return 0;
}

} // namespace

CliResult Killer::atSync(Cli &paddock, const QStringList &arguments, int nth)
{
    const QProcessEnvironment plain = paddock.environment;
    paddock.environment.insert("LD_PRELOAD", QCoreApplication::applicationDirPath() + "/libkill_at_sync.so");
    paddock.environment.insert("KILL_AT_SYNC", QString::number(nth));
    CliResult result = paddock(arguments);
    paddock.environment = plain;
    kills += result.status == -1;
    return result;
}

CliResult Killer::atRandom(Cli &paddock, const QStringList &arguments, const QString &victim, int spanMs)
{
    const auto process = paddock.start(arguments);
    const QDeadlineTimer moment(random.bounded(std::max(spanMs, 1)));
    waitUntil([&] {
        if (process->state() != QProcess::Running || !moment.hasExpired())
            return process->state() == QProcess::NotRunning;
        const qint64 pid = descendantRunning(process->processId(), victim);
        const bool hit = pid != 0 && kill(pid, SIGKILL) == 0;
        kills += hit;
        return hit;
    });
    return Cli::finish(*process);
}

QList<qint64> processesUsing(const QString &folder)
{
    QList<qint64> found;
    for (const QString &name : QDir("/proc").entryList({"[0-9]*"}, QDir::Dirs)) {
        if (QFile::symLinkTarget("/proc/" + name + "/cwd").startsWith(folder) ||
            procFile(name.toLongLong(), "cmdline").contains(folder.toUtf8()))
            found.append(name.toLongLong());
    }
    return found;
}

} // namespace paddock::test
