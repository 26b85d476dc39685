#include "base/TaskScope.h"

namespace paddock {

Task<> TaskScope::count(Task<> task, std::shared_ptr<State> state)
{
    ++state->running;
    co_await task;
    task = Task<>(); // its parameters end before the owner is told
    if (--state->running == 0)
        std::exchange(state->idle, {}).resolve(true);
}

Task<> TaskScope::afterAll(std::shared_ptr<State> state, std::function<void()> function)
{
    while (state->running > 0)
        co_await Deferred(state->idle);
    function();
}

void TaskScope::spawn(Task<> task)
{
    if (!task.isReady())
        std::ignore = count(std::move(task), m_state);
}

Task<> TaskScope::join() const
{
    return afterAll(m_state, [] {});
}

void TaskScope::whenIdle(std::function<void()> function) const
{
    std::ignore = afterAll(m_state, std::move(function));
}

} // namespace paddock
