#pragma once

#include <QtGlobal>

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

    void fields(auto &field)
    {
        field("cpuSeconds", cpuSeconds);
        field("memoryMiB", memoryMiB);
        field("maxCalls", maxCalls);
        field("maxParallelCalls", maxParallelCalls);
        field("maxConsoleCharacters", maxConsoleCharacters);
        field("maxDataKiB", maxDataKiB);
    }
};

} // namespace paddock
