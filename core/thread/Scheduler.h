#pragma once

#include "base/Async.h"
#include "core/journal/Timeline.h"

namespace paddock {

// Lets only so many through at once, in the order that they came.
class Lane : public std::enable_shared_from_this<Lane> {
public:
    using Slot = std::shared_ptr<void>;
    static constexpr int unlimited = std::numeric_limits<int>::max();

    bool hasRoom(int width = unlimited) const;
    // Null when cancelled.
    Task<Slot> enter(Cancel cancel, int width = unlimited);

    // A holder was refused for a rate limit: nobody enters for that long, and then fewer. True if others are
    // inside, and so to blame.
    bool narrow(std::chrono::milliseconds pause);
    void widen() { m_learnedWidth += 1 / m_learnedWidth; }

private:
    int m_inside = 0;
    double m_learnedWidth = unlimited;
    qint64 m_closedUntil = 0;
    QList<Deferred<bool>> m_waiting;
};

// What the threads of one process share: their turns, and the budgets of attempts.
class Scheduler {
public:
    // It lasts, with what it has learned, while anyone holds it.
    std::shared_ptr<Lane> lane(const QString &name);

    void noteSpent(const QString &group, const QString &thread, const Totals &totals)
    {
        m_spent[group][thread] = totals;
    }
    // True the first time.
    bool beginBudget(const QString &group) { return !std::exchange(m_isBegun[group], true); }
    void renewBudget(const QString &group)
    {
        m_spent.remove(group);
        m_isBegun[group] = true;
    }
    // Without their steps, which each attempt has for itself.
    Totals spentByOthers(const QString &group, const QString &thread) const;

private:
    QHash<QString, std::weak_ptr<Lane>> m_lanes;
    QHash<QString, QHash<QString, Totals>> m_spent;
    QHash<QString, bool> m_isBegun;
};

} // namespace paddock
