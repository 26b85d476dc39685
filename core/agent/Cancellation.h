#pragma once

#include "sandbox/base/Async.h"
#include "sandbox/base/Result.h"

namespace paddock {

template <typename T>
Task<> resolveWith(Task<T> task, Deferred<T> deferred)
{
    deferred.resolve(co_await task);
}

// Stops waiting on cancel, and leaves the task to finish by itself.
template <typename T>
Task<Result<T>> unlessCancelled(Task<Result<T>> task, Cancel cancel)
{
    const Deferred<Result<T>> first;
    resolveWith(std::move(task), first);
    const std::stop_callback onCancel(cancel, [first] { first.resolve(cancelled()); });
    co_return co_await first;
}

} // namespace paddock
