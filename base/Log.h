#pragma once

#include "base/Result.h"

#include <QLoggingCategory>

// Silent unless QT_LOGGING_RULES="paddock.*=true". Log ids, kinds and causes, never what a user or a model
// wrote.
namespace paddock {

Q_DECLARE_LOGGING_CATEGORY(logEngine)
Q_DECLARE_LOGGING_CATEGORY(logJournal)
Q_DECLARE_LOGGING_CATEGORY(logSandbox)
Q_DECLARE_LOGGING_CATEGORY(logNet)

// For a failure that changes nothing for the caller.
inline void logFailure(const QLoggingCategory &category, const Result<> &result)
{
    if (!result)
        qCWarning(category).noquote() << result.error().message;
}

} // namespace paddock
