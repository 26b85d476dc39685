#pragma once

#include "base/Async.h"
#include "core/journal/Events.h"

namespace paddock {

class ThreadState;

// Raises a thread's interrupts and takes their answers. Those that write, ask() aside, need the caller to
// hold the lease.
class Interrupts {
public:
    explicit Interrupts(ThreadState &thread) : m_thread(thread) {}

    Result<event::Interrupt> raise(event::Interrupt interrupt);
    std::optional<event::Interrupt> pending(const QString &id) const;

    // Whether each answer fits its interrupt. Error::Kind::NotFound when one is not pending.
    static Result<> check(const QList<event::Interrupt> &pending, const QList<event::Answer> &answers);
    // Records all of the answers, or none if one does not fit.
    Result<> answer(const QList<event::Answer> &answers);
    Result<> withdraw(const QString &id);
    Result<> withdrawAll();

    // Raises an interrupt while a call runs. The answer is absent if no client can give one now or on cancel;
    // the interrupt then stays pending, and the run pauses once the step's calls are done.
    Task<std::optional<event::Answer>> ask(event::Interrupt interrupt, Cancel cancel);
    void stopWaiting();

    // Tells whether an answer has come since.
    int answersTaken() const { return m_answersTaken; }
    // Is given each answer on held changes before it is recorded, so that a crash loses no approval.
    std::function<Result<>(const event::Interrupt &, const event::Answer &)> onHeldChanges;

private:
    using Waiter = Deferred<std::optional<event::Answer>>;

    Result<> apply(const event::Interrupt &interrupt, event::Answer answer);
    Result<> remember(const event::Interrupt &interrupt, bool forProject);
    Result<> deliver(const event::Interrupt &interrupt, const event::Answer &answer);
    Result<event::Interrupt> raiseOnce(const event::Interrupt &interrupt);

    ThreadState &m_thread;
    int m_answersTaken = 0;
    QMultiHash<QString, Waiter> m_waiters;
    // Approvals that came after their request had given up. Each serves the next one like it.
    QList<std::pair<QJsonObject, event::Answer>> m_lateApprovals;
};

} // namespace paddock
