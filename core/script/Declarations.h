#pragma once

#include "core/tools/Tool.h"

namespace paddock {

// The global that stands for each tool in a script, in the same order: its name, made a free identifier.
QStringList scriptIdentifiers(const QList<Tool> &tools);

enum class Comments { With, Without };

// The tools as TypeScript function declarations. The comments hold their descriptions.
QString declareTools(const QList<Tool> &tools, Comments comments);

} // namespace paddock
