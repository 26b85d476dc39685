#include "tests/support/ui/Load.h"

#include "base/System.h"
#include "core/engine/Session.h"

#include <QEventLoop>
#include <unistd.h>

namespace paddock::test {

namespace {

QList<Event> stepEvents(const QString &text, const QString &output)
{
    const QString key = randomId();
    const ToolCall call{key, "call_" + key, "Bash", {{"command", "make test # " + key}}};
    return {Event::of(event::Assistant{.text = text, .toolCalls = {call}, .finish = Finish::ToolCalls}),
            Event::of(event::CallStarted{.key = key, .allowedBy = "mode auto"}),
            Event::of(event::ToolResult{.key = key,
                                        .call = call.id,
                                        .name = call.name,
                                        .ok = true,
                                        .outcome = Outcome::Done,
                                        .output = output})};
}

Result<> recordSteps(Session &session, int count, int bytes)
{
    const auto held = session.state.hold();
    Result<> recorded = held.map([](const ThreadState::Hold &) {});
    for (int step = 0; step < count; ++step) {
        const QString line = "ok " + randomId() + '\n';
        for (const Event &event : stepEvents({}, line.repeated(bytes / line.size())))
            recorded = recorded.and_then([&] { return session.state.record(event); });
    }
    // Without this, the model's context would hold them all, as no real one can.
    return recorded.and_then([&] { return session.state.record(event::Compaction{"So far, so good."}); });
}

} // namespace

QString addLongThread(WindowRig &rig, int events)
{
    constexpr int stepsPerTask = 6;
    const QString answer =
        "The cause is in `src/main.py:12`.\n\n- one **point**\n- another\n\n```python\nprint(1)\n```";
    QList<Event> all;
    for (int task = 0; all.size() < events; ++task) {
        all.append(Event::of(event::Prompt{QString("Task %1").arg(task)}));
        for (int step = 0; step < stepsPerTask; ++step)
            all += stepEvents(step % 2 ? answer : QString(), "3 tests passed");
        all.append(Event::of(event::Assistant{.text = all.size() < events - 2 ? answer : "The end."}));
        all.append(Event::of(event::End{}));
    }
    Thread thread{.id = randomId(), .settings = rig.workbench().currentThread().settings};
    thread.conversation = thread.id;
    const auto journal = must(Journal::open(rig.paths().database()));
    must(journal->addThread(thread));
    must(journal->database().transaction([&] {
        for (const Event &event : std::as_const(all))
            must(journal->append(thread.id, event));
        return success();
    }));
    return thread.id;
}

void recordResults(WindowRig &rig, int count, int bytes)
{
    constexpr int batch = 10;
    for (int done = 0; done < count; done += batch) {
        std::optional<Result<>> recorded;
        rig.workbench().inSession([=](Session &session) { return recordSteps(session, batch, bytes); },
                                  &rig.window(), [&](const Result<> &result) { recorded = result; });
        spinUntil([&] { return recorded.has_value(); });
        must(*recorded);
    }
}

qint64 residentBytes()
{
    return must(loadFile("/proc/self/statm")).split(' ').at(1).toLongLong() * sysconf(_SC_PAGESIZE);
}

double clockMs(clockid_t clock)
{
    timespec time{};
    clock_gettime(clock, &time);
    return time.tv_sec * 1e3 + time.tv_nsec / 1e6;
}

StallMeter::StallMeter()
{
    m_timer.setTimerType(Qt::PreciseTimer);
    m_timer.callOnTimeout(
        [this, wall = clockMs(CLOCK_MONOTONIC), cpu = clockMs(CLOCK_THREAD_CPUTIME_ID)]() mutable {
            const double wallBefore = std::exchange(wall, clockMs(CLOCK_MONOTONIC));
            const double cpuBefore = std::exchange(cpu, clockMs(CLOCK_THREAD_CPUTIME_ID));
            m_longest = std::max(m_longest, wall - wallBefore);
            m_longestCpu = std::max(m_longestCpu, cpu - cpuBefore);
        });
    m_timer.start(1);
}

void spinUntil(const std::function<bool()> &condition)
{
    const QDeadlineTimer deadline(5 * patienceMs);
    QEventLoop loop;
    QTimer check;
    check.callOnTimeout([&] {
        check.stop(); // the condition may itself wait
        if (condition())
            return loop.quit();
        if (deadline.hasExpired())
            abortTest("The condition never held", std::source_location::current());
        check.start(2);
    });
    check.start(0);
    loop.exec();
}

void spinFor(int milliseconds)
{
    QEventLoop loop;
    QTimer::singleShot(milliseconds, &loop, &QEventLoop::quit);
    loop.exec();
}

} // namespace paddock::test
