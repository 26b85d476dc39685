#include "sandbox/drivers/HostCommand.h"

#include "base/Carried.h"
#include "sandbox/drivers/HostPrograms.h"

#include <QProcess>
#include <QTimer>
#include <csignal>
#include <unistd.h>

namespace paddock {

void startHostProcess(QProcess &process, const HostCommand &command, const std::function<void()> &ended)
{
    QProcessEnvironment environment = command.inheritsEnvironment ? hostEnvironment() : QProcessEnvironment();
    if (command.inheritsEnvironment)
        environment.insert("PATH", trustedSearchPath());
    for (const QString &variable : command.variables)
        environment.insert(variable.section('=', 0, 0), variable.section('=', 1));
    process.setProcessEnvironment(environment);
    if (!command.folder.isEmpty())
        process.setWorkingDirectory(command.folder);
    process.setChildProcessModifier([] {
        setsid();
        close_range(3, ~0U, CLOSE_RANGE_CLOEXEC); // libcurl does not mark its own
    });
    QObject::connect(&process, &QProcess::finished, &process, ended, Qt::QueuedConnection);
    QObject::connect(
        &process, &QProcess::errorOccurred, &process,
        [ended](QProcess::ProcessError error) {
            if (error == QProcess::FailedToStart)
                ended();
        },
        Qt::QueuedConnection);
    process.setObjectName(command.program);
    process.start(findHostProgram(command.program), command.arguments);
}

void killGroup(const QProcess &process)
{
    if (const auto pid = static_cast<pid_t>(process.processId()); pid > 0) {
        kill(-pid, SIGKILL);
        kill(pid, SIGKILL); // it may not have its own group yet
    }
}

QString failureOf(const QProcess &process, const QByteArray &errors)
{
    if (process.error() == QProcess::FailedToStart)
        return QString("%1 cannot be run (%2).")
            .arg(process.objectName(),
                 process.program().isEmpty() ? "it is not on PATH" : process.errorString());
    if (const QString said = QString::fromUtf8(errors).remove('\r').trimmed(); !said.isEmpty())
        return said;
    return QString(process.exitStatus() == QProcess::CrashExit ? "%1 was killed by signal %2"
                                                               : "%1 exited with status %2")
        .arg(process.program().section('/', -1))
        .arg(process.exitCode());
}

Task<Result<QByteArray>> runOnHost(HostCommand command, Cancel cancel, QByteArray input,
                                   std::chrono::seconds patience)
{
    constexpr qsizetype maxOutputBytes = 4 << 20;
    constexpr qsizetype maxErrorBytes = 16 << 10;
    QProcess process;
    QByteArray output;
    QByteArray errors;
    QObject::connect(&process, &QProcess::readyReadStandardOutput,
                     [&] { output += process.readAllStandardOutput().left(maxOutputBytes - output.size()); });
    QObject::connect(&process, &QProcess::readyReadStandardError,
                     [&] { errors = (errors + process.readAllStandardError()).right(maxErrorBytes); });
    const Deferred<bool> ended;
    startHostProcess(process, command, [ended] { ended.resolve(true); });
    if (process.state() != QProcess::NotRunning) {
        process.write(input);
        process.closeWriteChannel();
    }

    QTimer timer;
    timer.setSingleShot(true);
    const auto end = [&] {
        constexpr std::chrono::seconds grace(2);
        const auto pid = static_cast<pid_t>(process.processId());
        if (command.cleansUp && pid > 0 && kill(-pid, SIGTERM) == 0)
            QTimer::singleShot(grace, &process, [&process] { killGroup(process); });
        else
            killGroup(process);
    };
    timer.callOnTimeout(end);
    timer.start(patience);
    const std::stop_callback onCancel(cancel, end);
    co_await ended;

    if (process.error() != QProcess::FailedToStart && process.exitStatus() == QProcess::NormalExit &&
        process.exitCode() == 0)
        co_return output;
    if (cancel.stop_requested())
        co_return cancelled();
    if (!timer.isActive())
        co_return fail(QString("%1 did not finish within %2 s.").arg(command.program).arg(patience.count()));
    co_return fail(failureOf(process, errors));
}

QString shellWords(const QStringList &words)
{
    QStringList quoted;
    for (QString word : words)
        quoted.append('\'' + word.replace('\'', "'\\''") + '\'');
    return quoted.join(' ');
}

} // namespace paddock
