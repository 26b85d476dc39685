#pragma once

#include "core/tools/Tool.h"

namespace paddock {

class Session;
class UserModules;

// The user's TypeScript hooks. With none configured, each of these costs nothing.
class Hooks {
public:
    struct StepChanges {
        QJsonObject settings; // keys of Settings, such as tools, model or driver
        QJsonObject context;
    };

    explicit Hooks(Session &session);
    ~Hooks();

    Task<Result<StepChanges>> prepareStep(Cancel cancel);
    // The input to go on with. An error blocks the call.
    Task<Result<QJsonObject>> beforeTool(QString name, QJsonObject input, Cancel cancel);
    Task<ToolOutput> afterTool(QString name, QJsonObject input, ToolOutput output, Cancel cancel);
    // Why the run should stop before its next step; empty to go on.
    Task<Result<QString>> stopReason(Cancel cancel);

    // The helper that the hooks share with function tools.
    UserModules &modules();
    // Ends that helper. The next use starts another.
    Task<> close();

private:
    struct Private;
    std::unique_ptr<Private> d;
};

} // namespace paddock
