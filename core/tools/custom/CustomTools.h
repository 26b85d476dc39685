#pragma once

#include "core/config/Config.h"
#include "core/tools/Tool.h"

namespace paddock {

// The parts of configured tools that the user wrote in TypeScript. `file` is an absolute path.
struct FunctionTools {
    std::function<Task<ToolOutput>(QString tool, QString file, Invocation)> execute;
    std::function<Task<Result<QString>>(QString file, QString fallback, SandboxInfo, QJsonObject context)>
        describe;
};

// What the schema cannot check of `customTools` and `context`. An error names the file, the key and the fix.
Result<> checkCustomTools(const Config &config);

// The configuration's `customTools`, once checked.
QList<Tool> customTools(const Config &config, const FunctionTools &functions);

} // namespace paddock
