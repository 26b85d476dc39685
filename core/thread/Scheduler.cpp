#include "core/thread/Scheduler.h"

#include "base/System.h"

namespace paddock {

bool Lane::hasRoom(int width) const
{
    return now() >= m_closedUntil && m_inside < width && m_inside + 1 <= m_learnedWidth;
}

Task<Lane::Slot> Lane::enter(Cancel cancel, int width)
{
    const std::shared_ptr<Lane> self = shared_from_this();
    while (!cancel.stop_requested() && !hasRoom(width)) {
        if (const qint64 pause = m_closedUntil - now(); pause > 0) {
            co_await sleepFor(std::chrono::milliseconds(pause), cancel);
            continue;
        }
        const Deferred<bool> woken = m_waiting.emplace_back();
        const std::stop_callback onCancel(cancel, [woken] { woken.resolve(false); });
        co_await woken;
    }
    if (cancel.stop_requested())
        co_return Slot();
    ++m_inside;
    co_return Slot(this, [self](Lane *) {
        --self->m_inside;
        for (const Deferred<bool> &waiter : std::exchange(self->m_waiting, {}))
            waiter.resolve(true);
    });
}

bool Lane::narrow(std::chrono::milliseconds pause)
{
    m_closedUntil = std::max<qint64>(m_closedUntil, now() + pause.count());
    m_learnedWidth = std::max(1, m_inside - 1);
    return m_inside > 1;
}

std::shared_ptr<Lane> Scheduler::lane(const QString &name)
{
    std::shared_ptr<Lane> found = m_lanes.value(name).lock();
    if (!found)
        m_lanes[name] = found = std::make_shared<Lane>();
    return found;
}

Totals Scheduler::spentByOthers(const QString &group, const QString &thread) const
{
    Totals all;
    const QHash<QString, Totals> members = m_spent.value(group);
    for (auto member = members.begin(); member != members.end(); ++member)
        all.add(member.key() == thread ? Totals() : *member);
    all.steps = 0;
    return all;
}

} // namespace paddock
