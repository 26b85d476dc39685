#pragma once

#include "core/journal/Timeline.h"

namespace paddock {

// What the subagents that have not reported back have done so far, by a thread's events. A subagent ends with
// its program's process, and the model that started it must learn what ran.
class Subagents {
public:
    // The timeline has the event already.
    void add(const Event &event, const Timeline &timeline);
    bool areAtWork() const { return !m_work.isEmpty(); }
    QList<event::Notice> noticesOfLoss() const;

private:
    QMap<QString, QStringList> m_work; // by the key of the call that started each
};

} // namespace paddock
