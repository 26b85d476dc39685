#pragma once

#include "base/Async.h"
#include "base/Result.h"

#include <QProcess>

namespace paddock {

// A program on this machine that is given no environment. It ends exactly once, also when it cannot start.
class ChildProcess : public QProcess {
public:
    ChildProcess(const QString &program, const QStringList &arguments);
    ~ChildProcess() override;

    // An error says that it did not start or that it crashed.
    Deferred<Result<int>> exitCode() const { return m_exitCode; }

private:
    Deferred<Result<int>> m_exitCode;
};

} // namespace paddock
