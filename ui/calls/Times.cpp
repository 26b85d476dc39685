#include "ui/calls/Times.h"

#include "base/System.h"

namespace paddock {

void Times::add(const Times &other, int factor)
{
    model += factor * other.model;
    tool += factor * other.tool;
    waiting += factor * other.waiting;
}

Times timesOf(const Call &call)
{
    const qint64 end = call.status() == CallStatus::Running ? now() : call.finishedAt;
    // After a crash, the result comes only when someone has looked: that is no measure of the tool.
    const bool measured = call.started && call.startedAt > 0 && call.status() != CallStatus::Unknown;
    return {.tool = measured ? std::max<qint64>(0, end - call.startedAt) : 0, .waiting = call.waitedMs};
}

Times timesOf(const Event &step)
{
    const qint64 start = step.data.value(u"startedAt").toInteger();
    return {.model = start > 0 ? std::max<qint64>(0, step.time - start) : 0};
}

} // namespace paddock
