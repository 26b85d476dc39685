#include "core/workspace/HostProgram.h"

#include <QProcess>
#include <QTimer>

namespace paddock {

Task<Result<QByteArray>> outputOfHostProgram(QString program, QStringList arguments)
{
    QProcess process;
    const Deferred<bool> succeeded;
    QObject::connect(&process, &QProcess::finished,
                     [succeeded](int status) { succeeded.resolve(status == 0); });
    QObject::connect(&process, &QProcess::errorOccurred, [succeeded] { succeeded.resolve(false); });
    QTimer::singleShot(std::chrono::seconds(10), &process, &QProcess::kill);
    process.start(program, arguments, QIODevice::ReadOnly);
    if (co_await succeeded)
        co_return process.readAllStandardOutput();
    if (process.error() == QProcess::FailedToStart)
        co_return fail(program + " is not on PATH.", Error::Kind::NotFound);
    co_return fail(QString("%1 failed. %2").arg(program, process.readAllStandardError()).trimmed());
}

} // namespace paddock
