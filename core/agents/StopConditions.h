#pragma once

#include "core/config/Settings.h"
#include "core/journal/Timeline.h"

namespace paddock {

// Why the run may take no further step; empty when it may.
QString limitReached(const Settings &settings, const Totals &run);

// Notices an agent that makes the same failing calls step after step.
class RepeatWatch {
public:
    static constexpr int maxRepeats = 5;

    // Takes each step once it has all its results. Gives the question to pause on.
    std::optional<event::Interrupt> observe(const Timeline &timeline);

private:
    QByteArray m_lastFailure;
    int m_repeats = 0;
};

} // namespace paddock
