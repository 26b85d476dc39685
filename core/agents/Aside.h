#pragma once

#include "core/thread/ThreadState.h"

namespace paddock {

// Asks the thread's model one question beside the conversation, with no tools, and gives its answer. What
// that costs counts for the thread, unless another process is running it.
Task<Result<QString>> askAside(ThreadState &thread, QString instructions, QString question, Cancel cancel);

} // namespace paddock
