#pragma once

#include "core/agent/ModelLink.h"
#include "core/agent/StopConditions.h"

namespace paddock {

class CallRunner;
class Interrupts;

// The agent's loop. It starts from whatever the journal says, so a new prompt, an answer and recovery
// from a crash all take the same path.
class Run : public std::enable_shared_from_this<Run> {
public:
    enum class Stop { Cancel, Close };

    Run(Session &session, Interrupts &interrupts, CallRunner &calls);

    Task<event::End> execute();

    void stop(Stop how);
    void failWith(const Error &error);
    void noteAnswer() { m_answered = true; }

private:
    Task<Result<event::End>> loop();
    Task<Result<>> settleCalls();
    Task<Result<QString>> stopReason();
    Task<Result<StepPlan>> prepareStep();
    Task<Result<>> resolveTools();
    Task<> startSandbox(Deferred<Result<>> started);
    Task<event::End> conclude(Result<event::End> reached);
    event::End modelDone() const;
    void deliverQueuedPrompts();
    bool hasMoreToDo(const event::End &end) const;
    Cancel cancel() const { return m_stop.get_token(); }

    Session &m_session;
    Interrupts &m_interrupts;
    CallRunner &m_calls;
    std::optional<ToolSet> m_tools;
    std::optional<Deferred<Result<>>> m_sandboxStarted;
    RepeatWatch m_repeats;
    std::stop_source m_stop;
    std::optional<Stop> m_stoppedBy;
    std::optional<Error> m_fault;
    bool m_answered = false;
};

} // namespace paddock
