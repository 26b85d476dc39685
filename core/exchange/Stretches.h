#pragma once

#include "core/journal/Journal.h"
#include "core/journal/Timeline.h"
#include "core/text/Secrets.h"

namespace paddock {

using StretchVisitor = std::function<void(const QList<Event> &events, const Timeline &timeline)>;

// Goes through a thread without holding it in memory: a few whole events at a time, with their secrets
// blanked, and a timeline that has all of their calls.
Result<> forEachStretch(Journal &journal, const Thread &thread, const Secrets &secrets,
                        const StretchVisitor &visit);

} // namespace paddock
