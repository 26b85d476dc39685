#pragma once

#include "core/tools/Tool.h"

namespace paddock {

// `command` is shell text or a list of arguments. The input reaches it only as data: as whole
// arguments, as variables, and as JSON on standard input.
Result<> checkCommand(const QJsonValue &command);
Task<ToolOutput> runCustomCommand(QJsonObject definition, Invocation call);
Task<Result<QJsonObject>> previewCustomCommand(QJsonObject definition, Invocation call);

} // namespace paddock
