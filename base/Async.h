#pragma once

#include <QObject>
#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <vector>

// Ahead of its definition, so that the compiler refuses a task that nobody owns.
namespace QCoro {
template <typename T>
class [[nodiscard]] Task;
}

#include <qcorotask.h>

namespace paddock {

// Starts at once. Await it, or hand it to a TaskScope.
template <typename T = void>
using Task = QCoro::Task<T>;

// Requested and observed on the thread that runs core; workers may poll it.
using Cancel = std::stop_token;

// Runs the function from the current thread's event loop, after the caller has returned to it.
void later(std::function<void()> function);

// A value that arrives once. Copies share it, any number may await it, and only the first resolve counts.
// Waiters resume from the event loop, never inside resolve(), so the resolver's state stays valid.
template <typename T>
class Deferred {
public:
    void resolve(T value) const
    {
        if (m_state->value)
            return;
        m_state->value = std::move(value);
        for (const auto waiter : std::exchange(m_state->waiters, {}))
            later([waiter, state = m_state] { waiter.resume(); });
    }

    bool isResolved() const { return m_state->value.has_value(); }

    bool await_ready() const noexcept { return isResolved(); }
    void await_suspend(std::coroutine_handle<> waiter) const { m_state->waiters.push_back(waiter); }
    T await_resume() const { return *m_state->value; }

private:
    struct State {
        std::optional<T> value;
        std::vector<std::coroutine_handle<>> waiters;
    };
    std::shared_ptr<State> m_state = std::make_shared<State>();
};

// False when cancelled before the time was up.
Task<bool> sleepFor(std::chrono::milliseconds duration, Cancel cancel = {});

// Runs blocking work on a pool thread, and resumes on the caller's.
Task<> runOnWorker(std::function<void()> work);

template <typename Work, typename T = std::invoke_result_t<Work>>
Task<T> onWorker(Work work)
{
    std::optional<T> result;
    co_await runOnWorker([&] { result.emplace(work()); });
    co_return std::move(*result);
}

} // namespace paddock
