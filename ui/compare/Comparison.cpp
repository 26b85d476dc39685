#include "ui/compare/Comparison.h"

#include "ui/changes/Moments.h"
#include "ui/theme/CallSummary.h"

namespace paddock {

namespace {

QString firstWords(const QString &text)
{
    constexpr qsizetype longestRow = 200;
    return revealHidden(text.left(longestRow).simplified());
}

std::optional<ComparedRow> comparedRowOf(const Event &event, const Timeline &timeline)
{
    const QString text = event.data["text"].toString();
    if (event.is<event::Prompt>())
        return ComparedRow{"user", Color::Accent, firstWords(text)};
    if (event.is<event::Assistant>() && !text.trimmed().isEmpty())
        return ComparedRow{"chat", Color::Model, firstWords(text)};
    const Call *call = event.is<event::ToolResult>() ? timeline.call(event.data["key"].toString()) : nullptr;
    if (!call)
        return std::nullopt;
    const StatusLook look = statusLook(*call);
    const bool ranWell = look.word == statusLook(CallStatus::Done).word;
    return ComparedRow{summarizeCall(*call).icon, ranWell ? Color::Muted : look.color, describeCall(*call),
                       ranWell ? formatDuration(call->finishedAt - call->startedAt) : look.word};
}

qint64 workingTimeOf(const Event &event, const Timeline &timeline)
{
    if (const qint64 started = event.data["startedAt"].toInteger();
        event.is<event::Assistant>() && started > 0)
        return event.time - started;
    const Call *call = event.is<event::ToolResult>() ? timeline.call(event.data["key"].toString()) : nullptr;
    return call && call->started && call->parentKey.isEmpty() ? call->finishedAt - call->startedAt : 0;
}

// Also gives the rows of the shared events.
ComparedSide sideOf(const QList<Event> &events, qsizetype shared, QList<ComparedRow> &sharedRows)
{
    Timeline whole;
    Timeline own;
    ComparedSide side;
    sharedRows.clear();
    for (qsizetype index = 0; index < events.size(); ++index) {
        const Event &event = events[index];
        whole.add(event);
        if (const auto row = comparedRowOf(event, whole))
            (index < shared ? sharedRows : side.rows).append(*row);
        if (index < shared)
            continue;
        own.add(event);
        side.calls += event.is<event::ToolResult>();
        side.workingMs += workingTimeOf(event, whole);
    }
    side.totals = own.totals();
    side.root = rootsOfThread(whole).to;
    return side;
}

} // namespace

Result<Comparison> compareThreads(Journal &journal, const std::array<QString, 2> &threads)
{
    std::array<QList<Event>, 2> events;
    std::array<QString, 2> models;
    for (size_t side = 0; side < threads.size(); ++side) {
        const auto read = journal.thread(threads[side]).and_then([&](const Thread &thread) {
            models[side] = thread.settings.model.name;
            return journal.events(thread.id, Journal::Detail::Outline);
        });
        if (!read)
            return fail(read.error());
        events[side] = *read;
    }
    const qsizetype shared =
        std::ranges::mismatch(events[0], events[1], {}, &Event::id, &Event::id).in1 - events[0].begin();
    Comparison comparison;
    QList<ComparedRow> sharedRows;
    for (size_t side = 0; side < threads.size(); ++side) {
        comparison.sides[side] = sideOf(events[side], shared, sharedRows);
        comparison.sides[side].model = models[side];
    }
    comparison.parting = sharedRows.isEmpty() ? "They have no history in common."
                                              : QString("They part after: %1").arg(sharedRows.last().text);
    return comparison;
}

} // namespace paddock
