#pragma once

#include "tests/support/ui/WindowRig.h"

#include <QTimer>

namespace paddock::test {

// Writes a finished thread of at least this many events into the rig's journal. Its prompts are
// "Task 0", "Task 1" and so on, and its last answer is "The end."
QString addLongThread(WindowRig &rig, int events);

// Records calls with results of this size in the current thread, as a run would, and waits for the window.
void recordResults(WindowRig &rig, int count, int bytes);

qint64 residentBytes();

// The longest turn of the GUI thread's event loop while it lives.
class StallMeter {
public:
    StallMeter();

    double longestMs() const { return m_longest; }
    // Counts only the time that the thread itself computed, so a busy machine does not change it.
    double longestCpuMs() const { return m_longestCpu; }

private:
    QTimer m_timer;
    double m_longest = 0;
    double m_longestCpu = 0;
};

double clockMs(clockid_t clock);

// Runs the event loop without the pauses of QTest::qWait, which would count as stalls.
void spinUntil(const std::function<bool()> &condition);
void spinFor(int milliseconds);

} // namespace paddock::test
