#pragma once

#include "base/TaskScope.h"

#include <QThreadPool>

namespace paddock {

// Freeing a hundred thousand rows would be felt on the GUI thread.
template <typename T>
void dropOnWorker(T value)
{
    QThreadPool::globalInstance()->start([held = std::make_shared<T>(std::move(value))] { *held = T(); });
}

// Background work of which only the newest counts: starting anew, or dying, drops the results still to come.
class Latest {
public:
    Latest() = default;
    ~Latest() { m_source.request_stop(); }

    Cancel restart()
    {
        std::exchange(m_source, {}).request_stop();
        return token();
    }

    Cancel token() const { return m_source.get_token(); }

    // Hands the task's result to `done`, unless restart() comes first.
    template <typename T, typename Done>
    void then(Task<T> task, Done done) const
    {
        m_tasks.spawn(deliver(std::move(task), token(), std::move(done)));
    }

private:
    template <typename T, typename Done>
    static Task<> deliver(Task<T> task, Cancel cancel, Done done)
    {
        T result = co_await std::move(task);
        if (!cancel.stop_requested())
            done(std::move(result));
    }

    std::stop_source m_source;
    mutable TaskScope m_tasks;
};

} // namespace paddock
