#include "core/script/ChildProcess.h"

#include <unistd.h>

namespace paddock {

ChildProcess::ChildProcess(const QString &program, const QStringList &arguments)
{
    connect(this, &QProcess::errorOccurred, this, [this, program](ProcessError error) {
        if (error == FailedToStart)
            m_exitCode.resolve(fail(
                QString("Cannot start %1: %2. Check that it is installed.").arg(program, errorString())));
    });
    connect(this, &QProcess::finished, this, [this, program](int code, ExitStatus status) {
        m_exitCode.resolve(status == NormalExit ? Result<int>(code) : fail(program + " crashed."));
    });
    setEnvironment({"TZ=UTC0"});
    setChildProcessModifier([] { close_range(3, ~0U, CLOSE_RANGE_CLOEXEC); });
    start(program, arguments);
}

// QProcess signals from its destructor, when the members here are gone.
ChildProcess::~ChildProcess()
{
    disconnect();
}

} // namespace paddock
