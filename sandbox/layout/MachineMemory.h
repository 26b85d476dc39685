#pragma once

#include <cstdint>

namespace paddock::layout {

// The configured limit or, for 0, two thirds of this machine's memory.
int64_t memoryLimit(int64_t configuredBytes);

} // namespace paddock::layout
