#pragma once

#include "core/tools/builtin/CommandLog.h"

namespace paddock {

// A command's log, ready to be shown. These block.
struct StoredOutput {
    // Fewer than a view holds, since some lines wrap.
    static constexpr qsizetype maxLines = 200'000;

    std::deque<LogChunk> chunks; // past maxLines, without the middle
    qsizetype bytes = 0;         // of the whole log
    bool hasErrors = false;

    static Result<StoredOutput> load(const QString &logPath);
    // Writes both streams as they came, to a plain file.
    static Result<> save(const QString &logPath, const QString &target);
};

} // namespace paddock
