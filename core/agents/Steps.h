#pragma once

#include "core/agents/Agent.h"

namespace paddock {

struct StepPlan {
    QString systemPrompt;
    QList<Tool> tools;
    QJsonObject overrides; // goes into the assistant event
};

// What every agent does around its model's replies, for one run.
class Steps : Agent::Parts {
public:
    Steps(const Agent::Parts &parts, Cancel cancel) : Parts(parts), m_cancel(std::move(cancel)) {}

    // Runs these calls as far as they can go without a person.
    Task<Result<>> settle(QStringList keys);
    // Asks about calls whose turn has not come, so that a step's approvals surface together.
    Task<> askAhead(QStringList keys);
    // The end of a run that waits for a person.
    std::optional<event::End> pause() const;
    Task<Result<>> deliverPrompts();
    // The end of a run that has reached a limit, or that a hook stops.
    Task<Result<std::optional<event::End>>> limit();
    Task<Result<StepPlan>> plan();
    // The end of a run whose model has nothing more to say.
    event::End done() const;
    // Await it before the run ends.
    Task<> finish();

private:
    Task<Result<>> resolveTools();

    Cancel m_cancel;
    std::optional<ToolSet> m_tools;
    std::optional<Deferred<bool>> m_sandboxStarted;
};

} // namespace paddock
