#pragma once

#include "base/Async.h"
#include "base/Result.h"

namespace paddock {

// Owns the coroutines that nobody awaits. Whoever owns what they use cancels and joins it before that ends.
class TaskScope {
public:
    TaskScope() = default;
    ~TaskScope() { cancel(); }
    Q_DISABLE_COPY_MOVE(TaskScope)

    template <typename T>
    Deferred<T> spawn(Task<T> task)
    {
        const Deferred<T> result;
        spawn(deliver(std::move(task), result));
        return result;
    }
    void spawn(Task<> task);

    // Stops waiting on cancel, and leaves the task to finish in this scope.
    template <typename T>
    Task<Result<T>> unlessCancelled(Task<Result<T>> task, Cancel cancel)
    {
        const Deferred<Result<T>> first = spawn(std::move(task));
        const std::stop_callback onCancel(cancel, [first] { first.resolve(cancelled()); });
        co_return co_await first;
    }

    // For tasks that would otherwise go on without end.
    Cancel cancellation() const { return m_stop.get_token(); }
    void cancel() { m_stop.request_stop(); }

    bool isIdle() const { return m_state->running == 0; }
    // Also waits for those that are spawned meanwhile.
    Task<> join() const;
    // Calls the function at once, or else when all have ended. It may destroy the scope.
    void whenIdle(std::function<void()> function) const;

private:
    struct State {
        int running = 0;
        Deferred<bool> idle;
    };

    template <typename T>
    static Task<> deliver(Task<T> task, Deferred<T> result)
    {
        result.resolve(co_await task);
    }
    static Task<> count(Task<> task, std::shared_ptr<State> state);
    static Task<> afterAll(std::shared_ptr<State> state, std::function<void()> function);

    std::shared_ptr<State> m_state = std::make_shared<State>();
    std::stop_source m_stop;
};

} // namespace paddock
