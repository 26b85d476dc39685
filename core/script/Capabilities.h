#pragma once

#include "core/workspace/SandboxHost.h"

namespace paddock {

// The `session` and `sandbox` that hooks and function tools are given, without their methods.
QJsonObject describeSurroundings(const ThreadState &thread, const SandboxInfo &sandbox);

// Does what the code in `file` asked of its `sandbox` or `storage`, such as "storage.get".
Task<Result<QJsonValue>> useCapability(ThreadState &thread, SandboxHost &host, QString file, QString method,
                                       QJsonObject input, Cancel cancel);

} // namespace paddock
