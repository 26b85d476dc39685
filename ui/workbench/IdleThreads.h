#pragma once

#include "sandbox/base/Async.h"

#include <QStringList>

namespace paddock {

class Engine;

// Stops following the thread, and closes it if it is a draft that was never used.
Task<> leaveThread(Engine &engine, QString id);

// Closes the other sessions that have no run, daemon or shell, so that sandboxes do not pile up.
Task<> closeIdleSessions(Engine &engine, QStringList keep);

} // namespace paddock
