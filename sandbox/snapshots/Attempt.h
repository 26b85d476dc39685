#pragma once

#include "base/Async.h"
#include "base/Result.h"
#include "sandbox/snapshots/scan/Posix.h"

namespace paddock::snapshots {

// Runs snapshot code, and gives what it throws as an error.
template <typename Work, typename T = std::invoke_result_t<Work>>
Result<T> attempt(Work work)
{
    try {
        if constexpr (std::is_void_v<T>) {
            work();
            return success();
        } else {
            return work();
        }
    } catch (const scan::Failure &failure) {
        return fail(QString::fromUtf8(failure.what()));
    } catch (const Error &error) {
        return fail(error);
    }
}

// The work may capture by reference as long as the task is awaited.
template <typename Work>
auto attemptOnWorker(Work work)
{
    return onWorker([work = std::move(work)] { return attempt(work); });
}

// For use inside attempt().
template <typename T>
T orThrow(Result<T> result)
{
    if (!result)
        throw result.error();
    if constexpr (!std::is_void_v<T>)
        return std::move(*result);
}

} // namespace paddock::snapshots
