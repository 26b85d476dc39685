#include "base/Log.h"

namespace paddock {

Q_LOGGING_CATEGORY(logEngine, "paddock.engine", QtCriticalMsg)
Q_LOGGING_CATEGORY(logJournal, "paddock.journal", QtCriticalMsg)
Q_LOGGING_CATEGORY(logSandbox, "paddock.sandbox", QtCriticalMsg)
Q_LOGGING_CATEGORY(logNet, "paddock.net", QtCriticalMsg)

} // namespace paddock
