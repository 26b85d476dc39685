#pragma once

#include "core/agents/Agent.h"
#include "core/engine/Leftovers.h"
#include "core/engine/Run.h"

namespace paddock {

// One open thread: it owns the thread's parts, and carries out what clients ask of its agent. Whoever calls a
// coroutine of it, or one that takes it, holds the pointer that Engine gave until that ends.
class Session {
public:
    Session(const Paths &paths, Journal &journal, Notifier &notifier, Scheduler &scheduler, Thread thread,
            Config config, const Agent::Factory &makeAgent,
            const std::function<Task<ToolOutput>(ThreadState *, Invocation)> &runHelper);

    // Runs until the agent is done or a person is needed. During a run, the prompt is queued for the
    // next step instead. An error means that no run started.
    Task<Result<event::End>> prompt(event::Prompt prompt);
    // Records the answers and goes on; with none, continues after a crash, a failure or a limit, or runs the
    // check again.
    Task<Result<event::End>> resume(QList<event::Answer> answers = {});
    // Ends the run, here or in another process, and withdraws its interrupts.
    Task<Result<>> cancel();
    // Ends one running call; the run goes on.
    void cancelCall(const QString &key) { m_runner.cancel(key); }
    // Summarises the history now. Error::Kind::Busy during a run.
    Task<Result<>> compact();
    // Ends the run but leaves its interrupts pending, stops the sandbox and servers, and joins all its tasks.
    Task<> close();

    // The text as a prompt would be stored. It fails where a run could not start.
    Task<Result<QString>> withoutSecrets(QString text);

    bool isRunning() const { return m_run.has_value(); }
    // The lease of a thread that is not running.
    Result<ThreadState::Hold> holdIdle();

    TaskScope tasks;
    ThreadState state;
    Workspace workspace;

private:
    using Hold = ThreadState::Hold;

    Task<> exclusiveWorkDone();
    Task<Result<>> prepareToRun();
    Task<Result<event::End>> startRun(Hold held);
    Task<Result<>> checkAnswers(QList<event::Answer> answers);
    Task<Result<Hold>> postAndWait(Mailbox::Mail mail);
    Task<Result<event::End>> answerElsewhere(QList<event::Answer> answers);
    void readMail();

    Hooks m_hooks{state, workspace.sandbox};
    Toolbox m_toolbox{state, workspace.sandbox, m_hooks.modules()};
    CallLedger m_ledger{state, workspace, m_hooks, m_toolbox};
    CallRunner m_runner{state, workspace, m_hooks, m_toolbox, m_ledger};
    const Agent::Parts m_parts{state, workspace, m_hooks, m_toolbox, m_ledger, m_runner};
    std::unique_ptr<Agent> m_agent;
    Leftovers m_leftovers;
    std::optional<Run> m_run;
    // Work outside a run that the next command must wait for, such as compaction.
    std::optional<Deferred<bool>> m_exclusiveWork;
    std::stop_source m_stopExclusiveWork;
};

} // namespace paddock
