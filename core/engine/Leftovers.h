#pragma once

#include "core/journal/Timeline.h"

namespace paddock {

// Tracks whether the agent has left something in a sandbox that ends with it, so that the model can be told.
class Leftovers {
public:
    void add(const Event &event, const Timeline &timeline);
    std::optional<event::Notice> lostSince(const QString &currentSandbox) const;

private:
    QString m_sandbox;
};

} // namespace paddock
