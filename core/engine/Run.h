#pragma once

#include "core/agents/Agent.h"

namespace paddock {

// What surrounds any agent's run: its turn, its first snapshot, its check, its end on a stop or a fault, and
// what arrives late.
class Run {
public:
    enum class Stop { Cancel, Close };

    Run(const Agent::Parts &parts, Agent &agent) : m_parts(parts), m_agent(agent) {}

    Task<event::End> execute();
    void stop(Stop how);
    void failWith(const Error &error);

    const Deferred<event::End> ended;

private:
    Task<QList<Lane::Slot>> waitForTurn();
    Task<Result<event::End>> workUntilChecked();
    Task<event::End> conclude(Result<event::End> reached);
    bool hasMoreToDo(const event::End &end) const;

    Agent::Parts m_parts;
    Agent &m_agent;
    std::stop_source m_stop;
    std::optional<Stop> m_stoppedBy;
    std::optional<Error> m_fault;
    int m_answersSeen = 0;
};

} // namespace paddock
