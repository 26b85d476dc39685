#include "core/engine/Run.h"

namespace paddock {

Task<event::End> Run::execute()
{
    co_await m_parts.ledger.recoverSnapshot();
    event::End end;
    do {
        m_answersSeen = m_parts.thread.interrupts().answersTaken();
        m_parts.workspace.checkpoints.beginRun();
        auto reached = co_await m_agent.run(m_stop.get_token());
        co_await m_parts.workspace.checkpoints.endRun();
        end = co_await conclude(std::move(reached));
    } while (hasMoreToDo(end));
    m_parts.thread.overrideStep({}, {});
    co_return end;
}

// An answer or a prompt can arrive while the run winds down.
bool Run::hasMoreToDo(const event::End &end) const
{
    if (m_stop.stop_requested())
        return false;
    return (end.reason == EndReason::Paused && m_answersSeen != m_parts.thread.interrupts().answersTaken()) ||
           (end.reason == EndReason::Finished && !m_parts.thread.queuedPrompts().isEmpty());
}

Task<event::End> Run::conclude(Result<event::End> reached)
{
    if (m_fault)
        reached = fail(*m_fault);
    else if (m_stoppedBy && !(reached && reached->reason == EndReason::Finished))
        reached = cancelled();

    event::End end = reached ? *reached : event::End{EndReason::Error, reached.error().message};
    Result<> stored;
    if (!reached && reached.error().kind == Error::Kind::Cancelled && !m_fault) {
        if (m_stoppedBy == Stop::Close && !m_parts.thread.timeline().pendingInterrupts().isEmpty())
            co_return event::End{EndReason::Paused, "Waiting for your answer."};
        end = {EndReason::Cancelled, m_stoppedBy == Stop::Close ? "Paddock was closed." : "Stopped by you."};
        stored = co_await m_parts.ledger.abandon("The run was stopped before this call ran.");
    }
    // What was typed is kept, and reaches the model when the thread goes on.
    if (!hasMoreToDo(end) && !m_parts.ledger.hasOpenCalls())
        stored = m_parts.thread.deliverQueuedPrompts();
    co_return stored || m_fault ? end : event::End{EndReason::Error, stored.error().message};
}

void Run::stop(Stop how)
{
    m_stoppedBy = m_stoppedBy.value_or(how);
    m_stop.request_stop();
}

void Run::failWith(const Error &error)
{
    if (!m_fault && !m_stoppedBy)
        m_fault = error;
    m_stop.request_stop();
}

} // namespace paddock
