#pragma once

#include <cstddef>
#include <string_view>

struct JSRuntime;

namespace paddock {

// Writes one message to Paddock.
void sendLine(std::string_view text);

// A runtime that tells Paddock when it runs out of memory or processor time. It then gets a short grace,
// in which the error can unwind and name its line, before the process exits. Make it before sealing.
JSRuntime *newBudgetedRuntime(size_t memoryBytes);

// Counts processor time only, from now.
void setCpuBudget(long milliseconds);

} // namespace paddock
