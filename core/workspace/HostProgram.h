#pragma once

#include "sandbox/base/Async.h"
#include "sandbox/base/Result.h"

#include <QStringList>

namespace paddock {

// What a quick program of this machine prints, outside any sandbox. Fails unless it exits with 0.
Task<Result<QByteArray>> outputOfHostProgram(QString program, QStringList arguments);

} // namespace paddock
