#include "sandbox/guest/gate/Gate.h"

#include <sys/ioctl.h>
#include <thread>

namespace paddock::guest {

namespace {

void answerWith(const Caller &caller, const std::function<Outcome()> &work)
{
    try {
        Outcome outcome = work();
        if (outcome.waits)
            inBackground([caller, rest = std::move(outcome.waits)] { answerWith(caller, rest); });
        else
            caller.answer(std::move(outcome));
    } catch (const CallFailed &failure) {
        caller.fail(failure.error);
    } catch (const Refusal &) {
        caller.fail(EPERM);
    }
}

} // namespace

Gate::Gate(const wire::Hello &hello, Guard &guard)
    : m_guard(guard), m_files(hello, guard), m_sockets(m_files), m_filter(!hello.unreadable.empty())
{
    std::thread([this] { runWork(); }).detach();
    behind([this] { m_listener = m_filter.install(); });
    // Linux 6.6 then hands the processor straight to the gate and back.
    ioctl(*m_listener, SECCOMP_IOW(4, uint64_t), 1);
    std::thread([this] { serveCalls(); }).detach();
}

void Gate::behind(const Action &work)
{
    m_work = &work;
    m_workGiven.release();
    m_workDone.acquire();
    if (m_failure)
        std::rethrow_exception(std::exchange(m_failure, {}));
}

void Gate::runWork()
{
    for (;;) {
        m_workGiven.acquire();
        try {
            (*m_work)();
        } catch (const Refusal &) {
            m_failure = std::current_exception();
        }
        m_workDone.release();
    }
}

void Gate::serveCalls()
{
    for (;;) {
        seccomp_notif notice{};
        if (ioctl(*m_listener, SECCOMP_IOCTL_NOTIF_RECV, &notice) != 0)
            continue;
        const Caller caller(*m_listener, notice);
        answerWith(caller, [&] {
            Ledger::actFor(0); // the lock submits drafts, which may be anyone's
            const auto lock = m_guard.lock();
            Ledger::actFor(caller.thread());
            return m_filter.handlerFor(notice.data)({m_files, m_sockets}, caller);
        });
    }
}

} // namespace paddock::guest
