#pragma once

#include "core/tools/Tool.h"

namespace paddock {

class Session;

// The parts of configured tools that the user wrote in TypeScript. `file` is an absolute path. Nothing
// is read or started before the first call.
class FunctionTools {
public:
    explicit FunctionTools(Session &session) : m_session(session) {}

    // Calls the file's `execute(input, {session, sandbox, storage, context})`.
    decltype(Tool::execute) executor(const QString &toolName, const QString &file) const;
    // Calls the file's `describe({context, sandbox})`. Without that export it gives `fallback`.
    decltype(Tool::describe) describer(const QString &file, const QString &fallback) const;

private:
    Session &m_session;
};

} // namespace paddock
