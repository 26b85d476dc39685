#pragma once

#include "sandbox/base/Async.h"
#include "sandbox/base/Json.h"

namespace paddock {

class Session;

// The `session` and `sandbox` that hooks and function tools are given, without their methods.
QJsonObject describeSurroundings(Session &session);

// Does what the code in `file` asked of its `sandbox` or `storage`, such as "storage.get".
Task<Result<QJsonValue>> useCapability(std::shared_ptr<Session> session, QString file, QString method,
                                       QJsonObject input, Cancel cancel);

} // namespace paddock
