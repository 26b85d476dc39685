#pragma once

#include "base/Async.h"
#include "base/Result.h"

#include <QStringList>

namespace paddock {

class Workbench;

struct RipgrepOutput {
    QByteArray bytes;
    bool truncated = false; // it was stopped at the limit, maybe within a line
};

// Runs ripgrep over the current thread's workspace, with hidden files but without `.git`,
// `node_modules` and what git ignores.
Task<Result<RipgrepOutput>> ripgrepWorkspace(Workbench &workbench, QStringList options, qsizetype maxBytes,
                                             Cancel cancel);

} // namespace paddock
