#include "core/engine/Run.h"
#include "base/Log.h"
#include "core/checks/Check.h"
#include "core/config/InsideAgents.h"
#include "core/config/OutsideAgents.h"

namespace paddock {

namespace {

// Another process may have run some of the attempts.
void recallSpending(const ThreadState &thread, const QString &group)
{
    if (!thread.scheduler().beginBudget(group))
        return;
    for (const Thread &other : thread.journal().threads().value_or(QList<Thread>())) {
        if (other.parent != thread.thread().parent)
            continue;
        Timeline timeline;
        logFailure(logJournal(),
                   succeeded(thread.journal().walk(other.head, 0, Journal::Detail::Outline,
                                                   [&](const Event &event) { timeline.add(event); })));
        if (timeline.attemptGroup() && timeline.attemptGroup()->id == group)
            thread.scheduler().noteSpent(group, other.id, timeline.runTotals());
    }
}

} // namespace

Task<event::End> Run::execute()
{
    co_await m_parts.ledger.recoverSnapshot();
    const QList<Lane::Slot> turn = co_await waitForTurn();
    co_await m_parts.workspace.checkpoints.recoverFiles();
    event::End end;
    do {
        m_answersSeen = m_parts.thread.interrupts().answersTaken();
        end = co_await conclude(co_await workUntilChecked());
    } while (hasMoreToDo(end));
    m_parts.thread.overrideStep({}, {});
    co_return end;
}

// Only attempts wait. A program or a container for each costs far more than a bubblewrap.
Task<QList<Lane::Slot>> Run::waitForTurn()
{
    const ThreadState &thread = m_parts.thread;
    const Timeline &timeline = thread.timeline();
    if (!timeline.attemptGroup())
        co_return QList<Lane::Slot>();
    const Settings settings = thread.settings();
    if (timeline.end() && timeline.end()->reason == EndReason::Limit && !timeline.verdict())
        thread.scheduler().renewBudget(timeline.attemptGroup()->id);
    else if (settings.maxCost || settings.maxTokens)
        recallSpending(thread, timeline.attemptGroup()->id);
    const OutsideAgent *outside = outsideAgentOf(settings.model);
    const bool isInside = runsInside(thread.config(), settings);
    const bool isLight = QStringList{"bwrap", "local", "files"}.contains(settings.driver);
    const QList<std::pair<QString, int>> lanes{{isInside  ? settings.agent
                                                : outside ? outside->name
                                                          : settings.model.provider,
                                                isInside || outside ? 4 : 32},
                                               {settings.driver, isLight                           ? 32
                                                                 : settings.driver == "kubernetes" ? 16
                                                                                                   : 8}};
    QList<Lane::Slot> taken;
    for (const auto &[name, usual] : lanes) {
        const int width = thread.config().section("attemptsAtOnce")[name].toInt(usual);
        const std::shared_ptr<Lane> lane = thread.scheduler().lane(QString::number(taken.size()) + name);
        if (!lane->hasRoom(width))
            thread.show({Activity::Kind::Queue,
                         QString("Waiting for its turn: %1 takes %2 at once").arg(name).arg(width)});
        taken.append(co_await lane->enter(m_stop.get_token(), width));
    }
    thread.show({});
    co_return taken;
}

Task<Result<event::End>> Run::workUntilChecked()
{
    ThreadState &thread = m_parts.thread;
    const Timeline &timeline = thread.timeline();
    while (!m_stop.stop_requested()) {
        m_parts.workspace.checkpoints.beginRun();
        auto reached = co_await m_agent.run(m_stop.get_token());
        co_await m_parts.workspace.checkpoints.endRun();
        if (!reached || reached->reason != EndReason::Finished ||
            thread.settings().check.trimmed().isEmpty() || !thread.queuedPrompts().isEmpty())
            co_return reached;
        const bool isChecked = timeline.isChecked() && timeline.verdict()->command == thread.settings().check;
        if (const Result<> ran =
                isChecked ? success() : co_await runCheck(thread, m_parts.workspace, m_stop.get_token());
            !ran)
            co_return fail(ran.error());
        if (!timeline.pendingInterrupts().isEmpty())
            co_return event::End{EndReason::Paused, "Waiting for your answer."};
        if (timeline.verdict()->ok || !thread.queuedPrompts().isEmpty())
            co_return reached;
        if (!timeline.verdict()->handedBack)
            co_return event::End{EndReason::Limit,
                                 timeline.checksHandedBack() == 0
                                     ? "The check fails."
                                     : QString("The check still fails, after %1 more %2 (--check-retries).")
                                           .arg(timeline.checksHandedBack())
                                           .arg(timeline.checksHandedBack() == 1 ? "try" : "tries")};
    }
    co_return cancelled();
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
