#pragma once

#include "core/script/UserModules.h"

namespace paddock {

// The user's TypeScript hooks. With none configured, each of these costs nothing.
class Hooks {
public:
    struct StepChanges {
        QJsonObject settings; // keys of Settings, such as tools, model or driver
        QJsonObject context;
    };

    Hooks(ThreadState &thread, SandboxHost &sandbox) : m_thread(thread), m_modules(thread, sandbox) {}

    Task<Result<StepChanges>> prepareStep(Cancel cancel);
    // The input to go on with. An error blocks the call.
    Task<Result<QJsonObject>> beforeTool(QString name, QJsonObject input, Cancel cancel);
    Task<ToolOutput> afterTool(QString name, QJsonObject input, ToolOutput output, Cancel cancel);
    // Why the run should stop before its next step; empty to go on.
    Task<Result<QString>> stopReason(Cancel cancel);

    // The helper that the hooks share with function tools.
    UserModules &modules() { return m_modules; }

private:
    QStringList files() const;
    // Null when the file has no hook of this kind.
    Task<Result<QJsonValue>> run(QString file, QString kind, QJsonObject given, Cancel cancel);
    QJsonObject lastStep() const;

    ThreadState &m_thread;
    UserModules m_modules;
};

} // namespace paddock
