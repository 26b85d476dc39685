#pragma once

#include "core/agents/Steps.h"
#include "core/tools/Tool.h"

namespace paddock {

// A thread's conversation as its model sees it, and the requests that carry it.
class ModelLink {
public:
    explicit ModelLink(ThreadState &thread);
    ~ModelLink();

    void add(const Event &event);
    void clear();

    // Adds the model's key to the thread's secrets. It fails only on cancel: step() reports the rest.
    Task<Result<>> learnKey(Cancel cancel);
    // Streams the next response and records it, with retries and compaction as needed.
    Task<Result<>> step(StepPlan plan, Cancel cancel);
    Task<Result<>> compact(Cancel cancel);

private:
    struct Private;
    std::unique_ptr<Private> d;
};

} // namespace paddock
