#include "core/exchange/Stretches.h"

namespace paddock {

Result<> forEachStretch(Journal &journal, const Thread &thread, const Secrets &secrets,
                        const StretchVisitor &visit)
{
    QList<Event> events;
    Timeline timeline;
    qsizetype settled = 0;
    const auto isSettled = [&](const Call &call) {
        // Another maker's subagent may go on after its call has a result.
        const bool mayGoOn = call.request.does && call.request.does->kind == CallKind::Agent;
        return call.result && (!mayGoOn || (timeline.end() && timeline.end()->reason != EndReason::Paused));
    };
    const auto walked = journal.walk(thread.head, 0, Journal::Detail::Whole, [&](Event event) {
        while (settled < timeline.calls().size() && isSettled(timeline.calls()[settled]))
            ++settled;
        const bool beginsStep = event.is<event::Prompt>() ||
                                (event.is<event::Assistant>() && !event.data.contains("continuesStep"));
        if (beginsStep && settled == timeline.calls().size()) {
            visit(std::exchange(events, {}), timeline);
            timeline = {};
            settled = 0;
        }
        event.data = secrets.scrub(QJsonValue(event.data)).toObject();
        timeline.add(event);
        events.append(std::move(event));
    });
    return walked.map([&](bool) { visit(events, timeline); });
}

} // namespace paddock
