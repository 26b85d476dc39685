#include "sandbox/layout/MachineMemory.h"

#include <unistd.h>

namespace paddock::layout {

int64_t memoryLimit(int64_t configuredBytes)
{
    constexpr int64_t step = 64 << 20; // for a round number in messages
    if (configuredBytes > 0)
        return configuredBytes;
    const int64_t share = int64_t(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE) / 3 * 2;
    return share < step ? step : share / step * step;
}

} // namespace paddock::layout
