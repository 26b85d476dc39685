#pragma once

#include "base/Json.h"

namespace paddock {

// From the `scripts` key of the configuration.
struct ScriptLimits {
    double cpuSeconds = 30;
    qint64 memoryMiB = 64;
    int maxCalls = 1000;
    int maxParallelCalls = 32;
    int maxConsoleCharacters = 24'000;
    qint64 maxDataKiB = 4096;

    qint64 cpuMs() const { return qRound64(cpuSeconds * 1000); }
    qint64 memoryBytes() const { return memoryMiB << 20; }

    PADDOCK_FIELDS(cpuSeconds, memoryMiB, maxCalls, maxParallelCalls, maxConsoleCharacters, maxDataKiB)
};

} // namespace paddock
