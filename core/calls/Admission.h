#pragma once

#include "core/calls/Toolbox.h"
#include "core/script/Hooks.h"
#include "core/workspace/Workspace.h"
#include "sandbox/client/Files.h"

namespace paddock {

// Decides whether a call may run now: validation, hooks, policy, and what people have answered. All that
// it needs is in the journal, so it decides the same after a restart.
class Admission {
public:
    struct Permit {
        Tool tool;
        QJsonObject input;
        QString allowedBy;
        QString approvedFile;
        QJsonObject shown; // the preview that a person approved
    };
    // In place of a permit: the call's result, or `paused` while it waits for a person.
    using Ruling = tl::expected<Permit, ToolOutput>;

    Admission(ThreadState &thread, Workspace &workspace, Hooks &hooks, Toolbox &toolbox)
        : m_thread(thread), m_workspace(workspace), m_hooks(hooks), m_toolbox(toolbox)
    {
    }

    Task<Ruling> admit(Call call, QList<Tool> tools, Cancel cancel);
    Task<> askAhead(Call call, QList<Tool> tools, Cancel cancel);
    // No mode or rule lets a call run that could not be undone.
    Task<ToolOutput> askWithoutSnapshot(Call call, Permit permit, QString why, Cancel cancel);

    // The call started, and its outcome was never stored.
    static bool isCutOff(const Call &call);
    static const Tool *find(const QList<Tool> &tools, const QString &name);

private:
    Task<Ruling> askAboutCutOff(Call call);
    Task<Ruling> checkedInput(Call call, Tool tool, Cancel cancel);
    Task<Ruling> applyPolicy(Call call, Tool tool, QJsonObject input, Cancel cancel, bool ahead = false);
    Task<std::optional<GuardedFile>> guardedTarget(CallFacts facts, Cancel cancel);
    Task<Result<QJsonObject>> preview(QString key, Tool tool, QJsonObject input, Cancel cancel);
    Ruling requireContext(const Call &call, const Permit &permit);
    Ruling pauseOn(const Call &call, event::Interrupt interrupt);

    ThreadState &m_thread;
    Workspace &m_workspace;
    Hooks &m_hooks;
    Toolbox &m_toolbox;
};

} // namespace paddock
