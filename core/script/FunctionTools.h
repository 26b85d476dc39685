#pragma once

#include "core/tools/Tool.h"

namespace paddock {

class Session;
class UserModules;

// The parts of configured tools that the user wrote in TypeScript. `file` is an absolute path. Nothing
// is read or started before the first call, and the helper ends with this object and its functions.
class FunctionTools {
public:
    explicit FunctionTools(Session &session);

    // Calls the file's `execute(input, {session, sandbox, storage, context})`.
    decltype(Tool::execute) executor(const QString &toolName, const QString &file) const;
    // Calls the file's `describe({context, sandbox})`. Without that export it gives `fallback`.
    decltype(Tool::describe) describer(const QString &file, const QString &fallback) const;

private:
    std::shared_ptr<UserModules> m_modules;
};

} // namespace paddock
