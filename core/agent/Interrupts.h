#pragma once

#include "core/journal/Events.h"
#include "sandbox/base/Async.h"

namespace paddock {

class Session;

// Raises a thread's interrupts and takes their answers. Those that write, ask() aside, need the caller to
// hold the lease.
class Interrupts {
public:
    explicit Interrupts(Session &session) : m_session(session) {}

    Result<event::Interrupt> raise(event::Interrupt interrupt);
    std::optional<event::Interrupt> pending(const QString &id) const;

    // Whether each answer fits its interrupt. Error::Kind::NotFound when one is not pending.
    static Result<> check(const QList<event::Interrupt> &pending, const QList<event::Answer> &answers);
    // Records all of the answers, or none if one does not fit.
    Result<> answer(const QList<event::Answer> &answers);
    Result<> withdraw(const QString &id);
    Result<> withdrawAll();

    // See Session::ask.
    Task<std::optional<event::Answer>> ask(event::Interrupt interrupt, Cancel cancel);
    void stopWaiting();

private:
    using Waiter = Deferred<std::optional<event::Answer>>;

    Result<> apply(const event::Interrupt &interrupt, event::Answer answer);
    Result<> remember(const event::Interrupt &interrupt);
    Result<> deliver(const event::Interrupt &interrupt, const event::Answer &answer);
    Result<event::Interrupt> raiseOnce(const event::Interrupt &interrupt);

    Session &m_session;
    QMultiHash<QString, Waiter> m_waiters;
    // Approvals that came after their request had given up. Each serves the next one like it.
    QList<std::pair<QJsonObject, event::Answer>> m_lateApprovals;
};

} // namespace paddock
